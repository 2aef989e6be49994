"""One seed, as it is configured and as it stands."""

from dataclasses import dataclass

from gateway.agent.personality.pad import Mood
from gateway.app.console.reports.usage import Spend, budgets
from gateway.config.project import Project, Seed
from gateway.features.cognition import mood
from gateway.security.guard.rules import RuleSet
from gateway.storage.db.tables import Flag
from gateway.storage.db.tables.pauses import Pause
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import pauses


@dataclass(frozen=True)
class Profile:
    """The data of a seed's page. `flagged` is the tools that a reviewer's flag holds at Tier 3."""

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
