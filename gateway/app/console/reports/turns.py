"""The turns, from the newest down."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, FiniteFloat
from sqlalchemy import literal, tuple_
from sqlmodel import col, select

from gateway.features.usage.tables import UsageRow
from gateway.storage.db.tables import AuditEntry, TurnRow
from gateway.storage.db.transaction import Tx

PER_PAGE = 30
_ENDINGS = {"answer": "answered", "turn.failed": "failed", "turn.stopped": "stopped", "run.ended": "ended"}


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
    return Recent(summaries(tx, rows[:PER_PAGE]), len(rows) > PER_PAGE)


def summaries(tx: Tx, rows: Sequence[TurnRow]) -> list[Summary]:
    ids = tuple(row.id for row in rows)
    entries = tx.find(AuditEntry, "seq", about=ids)
    openings = {entry.about: entry for entry in reversed(entries) if entry.action in ("message", "run.started")}
    endings = {entry.about: entry for entry in entries if entry.action in _ENDINGS}
    calls = tx.find(UsageRow, "started_at id", turn=ids)
    return [
        _summary(row, _opening(row, openings.get(row.id)), endings.get(row.id), [c for c in calls if c.turn == row.id])
        for row in rows
    ]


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
