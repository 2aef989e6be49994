"""The turns, from the newest down."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, FiniteFloat
from sqlalchemy import literal, tuple_
from sqlmodel import col, select

from gateway.store.tables import AuditEntry, TurnRow, TurnStatus
from gateway.store.tables.usage import UsageRow
from gateway.store.transaction import Tx

PER_PAGE = 30
_ENDINGS = {"answer": "answered", "turn.failed": "failed", "turn.stopped": "stopped", "run.ended": "ended"}


class Before(BaseModel):
    """The key of the last row on the page before."""

    at: FiniteFloat | None = None
    id: str = ""


@dataclass(frozen=True)
class Summary:
    """`seconds` is from its message to its end, with any wait for reviewers."""

    row: TurnRow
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
    endings = {entry.about: entry for entry in tx.find(AuditEntry, about=ids) if entry.action in _ENDINGS}
    calls = tx.find(UsageRow, "started_at id", turn=ids)
    return [_summary(row, endings.get(row.id), [call for call in calls if call.turn == row.id]) for row in rows]


def _summary(row: TurnRow, ending: AuditEntry | None, calls: list[UsageRow]) -> Summary:
    if not ending or row.status != TurnStatus.ENDED:
        return Summary(row, row.status, None, calls)
    seconds = max(0, datetime.fromisoformat(ending.at).timestamp() - row.created_at)
    return Summary(row, str(ending.details.get("ending") or _ENDINGS[ending.action]), seconds, calls)
