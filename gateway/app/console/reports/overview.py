"""How the gateway is doing: accounts, queues, seeds and what went wrong last."""

from dataclasses import dataclass

from gateway.app.console.reports.audit_search import detail, latest
from gateway.config.project import Project
from gateway.features.usage.ledger import Totals, totals
from gateway.pipeline.accounts.states import account_states
from gateway.storage.audit.query import Entry
from gateway.storage.db.tables import Delivery, OutboundMessage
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
    accounts: list[dict[str, str]]
    queues: dict[str, int]
    paused: dict[str, Pause]
    today: dict[str, Totals]
    failures: list[Entry]
    undelivered: list[OutboundMessage]


def overview(tx: Tx, project: Project) -> Overview:
    spent = totals(tx, project.people, ["seed"], project.local_time(tx.now).date())
    return Overview(
        processes=[process.label for process in leases.serving(tx)],
        accounts=account_states(tx, project),
        queues=queue_lengths(tx),
        paused=pauses.paused(tx),
        today={str(row["seed"]): row for row in spent},
        failures=_failures(tx),
        undelivered=tx.find(OutboundMessage, "-id", MOST_FAILURES, status=Delivery.FAILED, draft=False),
    )


def _failures(tx: Tx) -> list[Entry]:
    failures = [entry for action in _FAILURES for entry in latest(tx, action, MOST_FAILURES)]
    endings = [entry for action in _ENDINGS for entry in latest(tx, action, ENDINGS_READ)]
    failures += [entry for entry in endings if detail(entry, "ending") in ("failed", "unknown")]
    return sorted(failures, key=lambda entry: -entry["seq"])[:MOST_FAILURES]
