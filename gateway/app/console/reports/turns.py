"""The turns, from the newest down, and each one's timeline: its entries in the chain, approvals and model calls."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import BaseModel, FiniteFloat
from sqlalchemy import literal, tuple_
from sqlmodel import col, select

from gateway.app.console.reports import undelivered
from gateway.app.console.reports.audit_search import detail
from gateway.app.console.reports.undelivered import Undelivered
from gateway.features.usage.tables import UsageRow
from gateway.hitl.approvals.kinds import kinds_where
from gateway.storage.audit.query import Entry, fetch, whole_entries
from gateway.storage.db.tables import AuditEntry, Status, TurnRow
from gateway.storage.db.transaction import Tx

PER_PAGE = 30
_ENDINGS = {"answer": "answered", "turn.failed": "failed", "turn.stopped": "stopped", "run.ended": "ended"}
MOST_ENTRIES = 300
_OF_CALLS = kinds_where(lambda kind: kind.about_call)
_CLOSINGS = {f"approval.{status}" for status in Status}
_SPANS = {"call.started": ("call", {"call.ended"}), "approval.opened": ("approval", _CLOSINGS)}
"""For an action that begins something: the detail that identifies it, and the actions that end it."""


class Before(BaseModel):
    """The key of the last row on the page before."""

    at: FiniteFloat | None = None
    id: str = ""


@dataclass(frozen=True)
class Opening:
    """Who began a turn, where and when."""

    person: str
    seed: str
    address: str
    at: float


@dataclass(frozen=True)
class Summary:
    """A row of the list of turns. `seconds` is from its message to its end, with any wait for reviewers."""

    row: TurnRow
    opening: Opening
    outcome: str
    seconds: float | None
    model_calls: list[UsageRow]
    undelivered: Sequence[Undelivered] = ()

    @property
    def tokens(self) -> int:
        return sum(call.prompt_tokens + call.completion_tokens for call in self.model_calls)


@dataclass(frozen=True)
class Recent:
    turns: list[Summary]
    has_more: bool


def recent(tx: Tx, before: Before) -> Recent:
    key = (col(TurnRow.created_at), col(TurnRow.id))
    query = select(TurnRow).order_by(*(column.desc() for column in key)).limit(PER_PAGE + 1)
    if before.at is not None:
        query = query.where(tuple_(*key) < tuple_(literal(before.at), literal(before.id)))
    rows = tx.rows(TurnRow, query)
    return Recent(_summaries(tx, rows[:PER_PAGE]), len(rows) > PER_PAGE)


def _summaries(tx: Tx, rows: Sequence[TurnRow]) -> list[Summary]:
    ids = tuple(row.id for row in rows)
    entries = tx.find(AuditEntry, "seq", about=ids)
    openings = {entry.about: entry for entry in reversed(entries) if entry.action in ("message", "run.started")}
    endings = {entry.about: entry for entry in entries if entry.action in _ENDINGS}
    calls = tx.find(UsageRow, "started_at id", turn=ids)
    summaries = [
        _summary(row, _opening(row, openings.get(row.id)), endings.get(row.id), [c for c in calls if c.turn == row.id])
        for row in rows
    ]
    posts = undelivered.of_turns(tx, rows)
    return [replace(each, undelivered=[post for post in posts if post.turn == each.row.id]) for each in summaries]


def _opening(row: TurnRow, entry: AuditEntry | None) -> Opening:
    """The turn's row is not signed, so the chain's word goes first."""
    if not entry:
        return Opening(row.person, row.turn.seed, row.turn.address, row.created_at)
    address = str(entry.details.get("address") or row.turn.address)
    return Opening(entry.actor or "", entry.seed or "", address, datetime.fromisoformat(entry.at).timestamp())


def _summary(row: TurnRow, opening: Opening, ending: AuditEntry | None, calls: list[UsageRow]) -> Summary:
    if not ending:
        return Summary(row, opening, row.status, None, calls)
    seconds = max(0, datetime.fromisoformat(ending.at).timestamp() - opening.at)
    return Summary(row, opening, str(ending.details.get("ending") or _ENDINGS[ending.action]), seconds, calls)


@dataclass(frozen=True)
class Step:
    """A row of a turn's timeline. It is an entry or a model call. `after` is the seconds since the turn began."""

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
    (summary,) = _summaries(tx, [row])
    entries = _about(tx, {id, *_approvals(tx, _about(tx, {id}))})
    began = summary.opening.at
    calls = [Step(max(0, call.started_at - began), call.seconds, call=call) for call in summary.model_calls]
    steps = sorted([*_steps(entries[:MOST_ENTRIES], began), *calls], key=lambda step: step.after)
    return Trace(summary, steps, len(entries) > MOST_ENTRIES)


def _about(tx: Tx, ids: Collection[str]) -> list[Entry]:
    query = whole_entries().where(col(AuditEntry.about).in_(ids))
    return fetch(tx, query.order_by(col(AuditEntry.seq)).limit(MOST_ENTRIES + 1))


def _approvals(tx: Tx, own: Sequence[Entry]) -> list[str]:
    """A turn's approvals, by what is signed alone. A call's is opened right after its verdict or its ending."""
    following = [entry["seq"] + 1 for entry in own if entry["action"] in ("verdict", "call.ended")]
    after = fetch(tx, whole_entries().where(col(AuditEntry.seq).in_(following)))
    opened = [entry for entry in after if entry["action"] == "approval.opened" and detail(entry, "kind") in _OF_CALLS]
    return [id for entry in (*own, *opened) if isinstance(id := detail(entry, "approval"), str)]


def _steps(entries: Sequence[Entry], began: float) -> Iterator[Step]:
    after = 0.0
    for index, entry in enumerate(entries):
        end = _end_of(entry, entries[index + 1 :])
        after = max(after, _time(entry) - began)  # the chain's order holds, even if the clock was set back
        yield Step(after, max(0, _time(end) - _time(entry)) if end else None, entry)


def _end_of(entry: Entry, later: Sequence[Entry]) -> Entry | None:
    if entry["action"] not in _SPANS:
        return None
    key, endings = _SPANS[entry["action"]]
    return next((each for each in later if each["action"] in endings and detail(each, key) == detail(entry, key)), None)


def _time(entry: Entry) -> float:
    return datetime.fromisoformat(entry["at"]).timestamp()
