"""One seed, as it is configured and as it stands."""

from dataclasses import dataclass

from gateway.config.project import Project, Seed
from gateway.console.reports.usage import Spend, budgets
from gateway.guard.rules import RuleSet
from gateway.mind import mood
from gateway.personality.pad import Mood
from gateway.store.tables import Flag
from gateway.store.tables.pauses import Pause
from gateway.store.transaction import Tx
from gateway.work import pauses


@dataclass(frozen=True)
class Profile:
    """`flagged` is the tools that a reviewer's flag holds at Tier 3."""

    seed: Seed
    pause: Pause | None
    mood: Mood
    manner: str
    rules: list[RuleSet]
    flagged: list[str]
    budgets: list[Spend]


def profile(tx: Tx, project: Project, seed: Seed) -> Profile:
    tenants = [RuleSet(f"the tenant {name}", tenant.rules) for name, tenant in project.settings.tenants.items()]
    policy = project.policy(seed)
    return Profile(
        seed=seed,
        pause=pauses.paused(tx).get(seed.id),
        mood=mood.current(tx, seed),
        manner=mood.manner(tx, seed),
        rules=[each for each in (policy.seed, policy.gateway, *tenants) if each.rules],
        flagged=[flag.tool for flag in tx.find(Flag, seed=seed.id)],
        budgets=budgets(tx, project, [seed], [None]),
    )
