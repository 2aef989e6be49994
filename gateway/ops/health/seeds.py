"""The state of each seed, which is the worst among all that it needs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlmodel import col, select

from gateway.config.mcp import servers_named
from gateway.config.project import Project, Seed
from gateway.features.knowledge.files import OTHER_TYPE
from gateway.features.knowledge.tables import Document
from gateway.features.proactive.posting.tables import PollState
from gateway.features.usage.caps import GATEWAY
from gateway.ops.health.models import Chains, stand_in
from gateway.ops.health.state import SEED, Health
from gateway.storage.db.tables import Level
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases, pauses

# A picture beside the documents is skipped too, but nothing is wrong with that.
_UNREADABLE = (
    select(Document).where(Document.digest == "", Document.problem != OTHER_TYPE).order_by(col(Document.file)).limit(1)
)


@dataclass(frozen=True)
class Needs:
    """The states of what seeds depend on. `indexing` is that of each one's knowledge."""

    chains: Chains
    models: Mapping[str, Health]
    servers: Mapping[str, Health]
    budgets: Sequence[Health]
    indexing: Mapping[str, Health]


class _Trouble(NamedTuple):
    level: Level
    state: str
    cause: str
    fix: str


def states(tx: Tx, project: Project, needs: Needs) -> Iterator[Health]:
    paused, is_served = pauses.paused(tx), bool(leases.serving(tx))
    for id, seed in project.seeds.items():
        if pause := paused.get(id):
            cause = f"It was paused by {project.people.key(pause.paused_by)}. Its messages and runs are held."
            fix = f"`seedgate resume {id}` resumes it."
            yield Health(SEED, id, Level.IDLE, "paused", cause, fix, pause.paused_at, id)
        elif troubles := [*_of_answers(seed, needs), *_of_sources(tx, seed, needs)]:
            level, state, _, _ = max(troubles, key=lambda each: each.level.rank)
            causes, fixes = (each.cause for each in troubles), dict.fromkeys(each.fix for each in troubles)
            yield Health(SEED, id, level, state, " ".join(causes), " ".join(fixes), seed=id)
        else:
            yield Health(SEED, id, *((Level.OK, "active") if is_served else (Level.IDLE, "off")), seed=id)


def _of_answers(seed: Seed, needs: Needs) -> Iterator[_Trouble]:
    for budget in needs.budgets:
        if budget.level == Level.FAILING and (budget.seed == seed.id or budget.name == GATEWAY):
            yield _Trouble(Level.FAILING, "over budget", f"Today's budget of {budget.name} is used up.", budget.fix)
    chain = needs.chains[seed.id]
    if chain and (other := stand_in(chain, needs.models)) != chain[0]:
        cause, fix = f"Its model, {chain[0]}, is failing", needs.models[chain[0]].fix
        if other:
            yield _warning(f"{cause}, so the fallback {other} answers, at its own price.", fix)
        else:
            yield _Trouble(Level.FAILING, "failing", f"{cause}, so it cannot answer.", fix)


def _of_sources(tx: Tx, seed: Seed, needs: Needs) -> Iterator[_Trouble]:
    for name in servers_named(seed.settings.tools, needs.servers):
        if needs.servers[name].level == Level.FAILING:
            yield _warning(f"It cannot use the tools of {name}.", needs.servers[name].fix)
    if seed.settings.knowledge:
        if (indexing := needs.indexing.get(seed.id)) and indexing.needs_attention:
            yield _warning(indexing.cause, indexing.fix)
        for skipped in tx.rows(Document, _UNREADABLE.filter_by(seed=seed.id)):
            cause = f"In its knowledge, {skipped.file} is skipped: {skipped.problem.rstrip('.')}."
            yield _warning(cause, "`seedgate check` names each file that cannot be read.")
    if seed.settings.posting and (feed := tx.get(PollState, "-failures", seed=seed.id)) and feed.error:
        yield _warning(f"A feed cannot be read: {feed.error.rstrip('.')}.", "`seedgate posts feeds` shows which.")


def _warning(cause: str, fix: str) -> _Trouble:
    return _Trouble(Level.WARNING, "warning", cause, fix)
