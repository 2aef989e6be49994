"""How the gateway and each of its parts is doing, and how one seed is configured and stands."""

from dataclasses import dataclass

from gateway.agent.personality.pad import Mood
from gateway.app.console.reports import undelivered
from gateway.app.console.reports.audit_search import detail, latest
from gateway.app.console.reports.names import Names
from gateway.app.console.reports.undelivered import Undelivered
from gateway.app.console.reports.usage import Spend, budgets
from gateway.config.mcp import servers_named
from gateway.config.project import Project, Seed
from gateway.features.cognition import mood
from gateway.features.knowledge.status import Indexed, indexed
from gateway.features.usage.ledger import Totals, totals
from gateway.ops.health.state import Health, needing_attention
from gateway.ops.health.survey import survey
from gateway.security.guard.rules import RuleSet
from gateway.storage.audit.query import Entry
from gateway.storage.db.tables import Flag
from gateway.storage.db.tables.pauses import Pause
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import leases, pauses
from gateway.storage.queue.backlog import queue_lengths

MOST_FAILURES = 10
ENDINGS_READ = 200
_FAILURES = ("turn.failed", "post.failed", "schedule.missed", "feed.failed")
_ENDINGS = ("call.ended", "run.ended")


@dataclass(frozen=True)
class Overview:
    """The data of the overview page. `today` is each seed's usage."""

    processes: list[str]
    health: list[Health]
    queues: dict[str, int]
    today: dict[str, Totals]
    failures: list[Entry]
    undelivered: list[Undelivered]
    undelivered_in_all: int

    @property
    def troubles(self) -> list[Health]:
        return needing_attention(self.health)

    def states_of(self, kind: str) -> dict[str, Health]:
        return {each.name: each for each in self.health if each.kind == kind}


def overview(tx: Tx, project: Project) -> Overview:
    spent = totals(tx, project, ["seed"], project.local_time(tx.now).date())
    return Overview(
        processes=[process.label for process in leases.serving(tx)],
        health=survey(tx, project),
        queues=queue_lengths(tx),
        today={str(row["seed"]): row for row in spent},
        failures=Names(tx, project.people).added_to(_failures(tx)),
        undelivered=undelivered.latest(tx, MOST_FAILURES),
        undelivered_in_all=undelivered.count(tx),
    )


def _failures(tx: Tx) -> list[Entry]:
    failures = [entry for action in _FAILURES for entry in latest(tx, action, MOST_FAILURES)]
    endings = [entry for action in _ENDINGS for entry in latest(tx, action, ENDINGS_READ)]
    failures += [entry for entry in endings if detail(entry, "ending") in ("failed", "unknown")]
    return sorted(failures, key=lambda entry: -entry["seq"])[:MOST_FAILURES]


@dataclass(frozen=True)
class Profile:
    """The data of a seed's page. `flagged` is the tools that a reviewer's flag holds at Tier 3.

    `troubles` is what is wrong with the seed, and with the budgets and schedules that are its own.
    `servers` is the MCP servers whose tools it uses.
    """

    seed: Seed
    pause: Pause | None
    troubles: list[Health]
    mood: Mood
    manner: str
    rules: list[RuleSet]
    flagged: list[str]
    servers: list[str]
    budgets: list[Spend]
    knowledge: Indexed


def profile(tx: Tx, project: Project, seed: Seed) -> Profile:
    tenants = [RuleSet(f"the tenant {name}", tenant.rules) for name, tenant in project.settings.tenants.items()]
    policy = project.policy(seed)
    return Profile(
        seed=seed,
        pause=pauses.paused(tx).get(seed.id),
        troubles=needing_attention(each for each in survey(tx, project) if each.seed == seed.id),
        mood=mood.current(tx, seed),
        manner=mood.manner(tx, seed),
        rules=[each for each in (policy.seed, policy.gateway, *tenants) if each.rules],
        flagged=[flag.tool for flag in tx.find(Flag, seed=seed.id)],
        servers=list(servers_named(seed.settings.tools, project.settings.tools.mcp)),
        budgets=budgets(tx, project, [seed], [None]),
        knowledge=indexed(tx, seed.id),
    )
