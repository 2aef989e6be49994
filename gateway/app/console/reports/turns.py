"""What became of a turn, and its timeline: its entries in the chain, approvals and model calls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import BaseModel, FiniteFloat

from gateway.app.console.reports import undelivered
from gateway.app.console.reports.audit_search import detail
from gateway.app.console.reports.names import Names
from gateway.app.console.reports.related import MOST_ENTRIES, entries_about, requests_of
from gateway.app.console.reports.undelivered import Undelivered
from gateway.config.project import Project
from gateway.features.usage.tables import UsageRow
from gateway.storage.audit.damage import time_of
from gateway.storage.audit.query import Entry
from gateway.storage.db.tables import AuditEntry, Status, TurnRow
from gateway.storage.db.transaction import Tx

ENDINGS = {"answer": "answered", "turn.failed": "failed", "turn.stopped": "stopped", "run.ended": "ended"}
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
    name: str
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


def summaries(tx: Tx, rows: Sequence[TurnRow], names: Names) -> list[Summary]:
    ids = tuple(row.id for row in rows)
    names.look_up(dict.fromkeys(row.person for row in rows))
    entries = [entry for entry in tx.find(AuditEntry, "seq", about=ids) if time_of(entry.at) is not None]
    openings = {entry.about: entry for entry in reversed(entries) if entry.action in ("message", "run.started")}
    names.look_up(dict.fromkeys(entry.actor for entry in openings.values()))
    endings = {entry.about: entry for entry in entries if entry.action in ENDINGS}
    calls = tx.find(UsageRow, "started_at id", turn=ids)
    found = [_summary(row, _opening(row, openings.get(row.id), names), endings.get(row.id), calls) for row in rows]
    posts = undelivered.of_turns(tx, rows)
    return [replace(each, undelivered=[post for post in posts if post.turn == each.row.id]) for each in found]


def _opening(row: TurnRow, entry: AuditEntry | None, names: Names) -> Opening:
    """The turn's row is not signed, so the chain's word goes first."""
    if not entry:
        return Opening(row.person, names[row.person], row.turn.seed, row.turn.address, row.created_at)
    address = str(entry.details.get("address") or row.turn.address)
    return Opening(str(entry.actor or ""), names[entry.actor], str(entry.seed or ""), address, time_of(entry.at) or 0)


def _summary(row: TurnRow, opening: Opening, ending: AuditEntry | None, calls: list[UsageRow]) -> Summary:
    calls = [call for call in calls if call.turn == row.id]
    if not ending:
        return Summary(row, opening, row.status, None, calls)
    seconds = max(0, (time_of(ending.at) or 0) - opening.at)
    return Summary(row, opening, str(ending.details.get("ending") or ENDINGS[ending.action]), seconds, calls)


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
    def entries(self) -> list[Entry]:
        return [step.entry for step in self.steps if step.entry]

    @property
    def seconds(self) -> float:
        return max((step.after + (step.seconds or 0) for step in self.steps), default=0)


def trace(tx: Tx, project: Project, id: str) -> Trace | None:
    if not (row := tx.get(TurnRow, id=id)):
        return None
    names = Names(tx, project.people)
    (summary,) = summaries(tx, [row], names)
    entries = names.added_to(entries_about(tx, {id, *requests_of(tx, entries_about(tx, {id}))}))
    began = summary.opening.at
    calls = [Step(max(0, call.started_at - began), call.seconds, call=call) for call in summary.model_calls]
    steps = sorted([*_steps(entries[:MOST_ENTRIES], began), *calls], key=lambda step: step.after)
    return Trace(summary, steps, len(entries) > MOST_ENTRIES)


def _steps(entries: Sequence[Entry], began: float) -> Iterator[Step]:
    after = 0.0
    for index, entry in enumerate(entries):
        if entry["damaged"]:
            yield Step(after, None, entry)
            continue
        end = _end_of(entry, entries[index + 1 :])
        after = max(after, _time(entry) - began)  # the chain's order holds, even if the clock was set back
        yield Step(after, max(0, _time(end) - _time(entry)) if end else None, entry)


def _end_of(entry: Entry, later: Sequence[Entry]) -> Entry | None:
    if entry["action"] not in _SPANS:
        return None
    key, endings = _SPANS[entry["action"]]
    sound = (each for each in later if each["action"] in endings and not each["damaged"])
    return next((each for each in sound if detail(each, key) == detail(entry, key)), None)


def _time(entry: Entry) -> float:
    return datetime.fromisoformat(entry["at"]).timestamp()
