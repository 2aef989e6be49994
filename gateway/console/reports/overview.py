"""How the gateway is doing: accounts, queues, seeds and what went wrong last."""

from dataclasses import dataclass

from gateway.accounts.states import account_states
from gateway.audit.reading import Entry
from gateway.config.project import Project
from gateway.console.reports.chain import detail, latest
from gateway.inference.ledger import Totals, totals
from gateway.store.tables import Delivery, Post
from gateway.store.tables.pauses import Pause
from gateway.store.transaction import Tx
from gateway.telemetry.queues import queue_lengths
from gateway.work import leases, pauses

MOST_FAILURES = 10
ENDINGS_READ = 200
_FAILURES = ("turn.failed", "post.failed", "schedule.missed", "feed.failed")
_ENDINGS = ("call.ended", "run.ended")


@dataclass(frozen=True)
class Overview:
    """`today` is each seed's usage."""

    processes: list[str]
    accounts: list[dict[str, str]]
    queues: dict[str, int]
    paused: dict[str, Pause]
    today: dict[str, Totals]
    failures: list[Entry]
    undelivered: list[Post]


def overview(tx: Tx, project: Project) -> Overview:
    spent = totals(tx, project.people, ["seed"], project.local_time(tx.now).date())
    return Overview(
        processes=[process.label for process in leases.serving(tx)],
        accounts=account_states(tx, project),
        queues=queue_lengths(tx),
        paused=pauses.paused(tx),
        today={str(row["seed"]): row for row in spent},
        failures=_failures(tx),
        undelivered=tx.find(Post, "-id", MOST_FAILURES, status=Delivery.FAILED, draft=False),
    )


def _failures(tx: Tx) -> list[Entry]:
    failures = [entry for action in _FAILURES for entry in latest(tx, action, MOST_FAILURES)]
    endings = [entry for action in _ENDINGS for entry in latest(tx, action, ENDINGS_READ)]
    failures += [entry for entry in endings if detail(entry, "ending") in ("failed", "unknown")]
    return sorted(failures, key=lambda entry: -entry["seq"])[:MOST_FAILURES]
