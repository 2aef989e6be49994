"""The one reading of a gateway's health. It is derived from rows that exist anyway, and from what processes report."""

from collections.abc import Iterator

from gateway.config.project import Project
from gateway.features.proactive.schedules import listing
from gateway.features.usage import spent_budgets
from gateway.ops.health import accounts, models, seeds
from gateway.ops.health.state import BUDGET, SCHEDULE, Health, worst_first
from gateway.storage.audit import damage
from gateway.storage.db.tables import Level
from gateway.storage.db.transaction import Tx
from gateway.storage.telemetry import health
from gateway.storage.telemetry.health import KNOWLEDGE, MCP_SERVER, MODEL

MOST_PERSONAL = 20  # of the budgets, and of the schedules that were set in chat


def survey(tx: Tx, project: Project) -> list[Health]:
    """Each part once, with its state. Where processes disagree about one, the worst counts."""
    reported: dict[str, dict[str, Health]] = {}
    for each in worst_first(map(Health.reported, health.reports(tx))):
        reported.setdefault(each.kind, {}).setdefault(each.name, each)
    chains = models.chains(tx, project)
    of_models = models.states(project, chains, reported.pop(MODEL, {}))
    connected, indexing = reported.pop(MCP_SERVER, {}), reported.pop(KNOWLEDGE, {})
    servers = {name: connected.get(name) or Health.untried(MCP_SERVER, name) for name in project.settings.tools.mcp}
    budgets = list(_budgets(tx, project))
    return [
        *(each for others in reported.values() for each in others.values()),
        *([] if damage.CHAIN in reported else _damaged_entry(tx)),
        *of_models.values(),
        *accounts.states(tx, project),
        *servers.values(),
        *budgets,
        *seeds.states(tx, project, seeds.Needs(chains, of_models, servers, budgets, indexing)),
        *_schedules(tx, project),
    ]


def _damaged_entry(tx: Tx) -> Iterator[Health]:
    if (seq := damage.known_damaged(tx)) is not None:
        cause = f"Entry {seq} is damaged: it is not as it was written."
        yield Health(damage.CHAIN, f"entry {seq}", Level.WARNING, "damaged", cause, damage.ADVICE)


def _budgets(tx: Tx, project: Project) -> Iterator[Health]:
    """Only those that are used up."""
    for cap, amount in spent_budgets.today(tx, project, MOST_PERSONAL):
        cause = f"It has used {cap.describe(amount)} today, so models are not called for it."
        fix = f"It renews at midnight, {project.settings.timezone}. To go on sooner, raise {cap.setting}."
        level, owners = Level.WARNING if cap.is_personal else Level.FAILING, cap.covers
        seed, person = (next(iter(owners.get(column, ())), None) for column in ("seed", "person"))
        yield Health(BUDGET, cap.holder, level, "used up", cause, fix, seed=seed, person=person)


def _schedules(tx: Tx, project: Project) -> Iterator[Health]:
    """Those in the seeds' files, and of those set in chat only the failing."""
    for row in listing.watched(tx, MOST_PERSONAL):
        if row.seed in project.seeds:
            state, level, cause, fix, _ = listing.standing(tx, row)
            yield Health(SCHEDULE, f"{row.seed}/{row.name}", level, state, cause, fix, None, row.seed, row.person)
