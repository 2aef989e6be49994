"""One turn, step by step: its entries in the chain, its approvals' and its model calls, on one timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, select

from gateway.audit.reading import Entry, fetch, whole_entries
from gateway.console.reports.chain import detail
from gateway.console.reports.turns import Summary, summaries
from gateway.store.tables import Approval, AuditEntry, CallRow, Status, TurnRow
from gateway.store.tables.usage import UsageRow
from gateway.store.transaction import Tx

MOST_ENTRIES = 300
_CLOSINGS = {f"approval.{status}" for status in Status}
_SPANS = {"call.started": ("call", {"call.ended"}), "approval.opened": ("approval", _CLOSINGS)}
"""For an action that begins something: the detail that identifies it, and the actions that end it."""


@dataclass(frozen=True)
class Step:
    """It is an entry or a model call. `after` is the seconds since the turn began."""

    after: float
    seconds: float | None
    entry: Entry | None = None
    call: UsageRow | None = None


@dataclass(frozen=True)
class Trace:
    summary: Summary
    steps: list[Step]
    is_cut: bool

    @property
    def seconds(self) -> float:
        return max((step.after + (step.seconds or 0) for step in self.steps), default=0)


def trace(tx: Tx, id: str) -> Trace | None:
    if not (row := tx.get(TurnRow, id=id)):
        return None
    (summary,) = summaries(tx, [row])
    query = whole_entries().where(col(AuditEntry.about).in_((id, *_approvals(tx, id))))
    entries = fetch(tx, query.order_by(col(AuditEntry.seq)).limit(MOST_ENTRIES + 1))
    calls = [Step(max(0, call.started_at - row.created_at), call.seconds, call=call) for call in summary.model_calls]
    steps = sorted([*_steps(entries[:MOST_ENTRIES], row.created_at), *calls], key=lambda step: step.after)
    return Trace(summary, steps, len(entries) > MOST_ENTRIES)


def _approvals(tx: Tx, turn: str) -> list[str]:
    """Those that its calls waited for, and those about its draft or about a call that has run."""
    calls = tx.rows(CallRow, select(CallRow.id, CallRow.approval).where(CallRow.turn == turn))
    about = select(Approval.id).where(col(Approval.subject).in_((turn, *(call.id for call in calls))))
    return [*(call.approval for call in calls if call.approval), *tx.values(about)]


def _steps(entries: Sequence[Entry], began: float) -> Iterator[Step]:
    for index, entry in enumerate(entries):
        end = _end_of(entry, entries[index + 1 :])
        yield Step(max(0, _time(entry) - began), _time(end) - _time(entry) if end else None, entry)


def _end_of(entry: Entry, later: Sequence[Entry]) -> Entry | None:
    if entry["action"] not in _SPANS:
        return None
    key, endings = _SPANS[entry["action"]]
    return next((each for each in later if each["action"] in endings and detail(each, key) == detail(entry, key)), None)


def _time(entry: Entry) -> float:
    return datetime.fromisoformat(entry["at"]).timestamp()
