"""The posts that a platform has not taken, each with the turn that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Select, select
from sqlmodel import col

from gateway.runtime.outbox.messages import CARD_TOPIC, OF_RUN
from gateway.storage.db.tables import Delivery, OutboundMessage, TurnRow
from gateway.storage.db.transaction import Tx, table_of

_POST = table_of(OutboundMessage).c
_HAS_FAILED = _POST.error.is_not(None) & ~_POST.draft
_OPEN = _POST.status.in_((Delivery.DUE, Delivery.FAILED)) & _HAS_FAILED


@dataclass(frozen=True)
class Undelivered:
    """A post that has failed. While its `status` is due, it is being tried again."""

    id: int
    account: str
    chat: str
    topic: str | None
    status: str
    error: str

    @property
    def turn(self) -> str | None:
        kind, _, rest = (self.topic or "").partition(":")
        return rest.partition(":")[0] if kind in ("turn", "live", "run") else None

    @property
    def request(self) -> str | None:
        """The one whose card it is."""
        return self.topic.removeprefix(CARD_TOPIC) if self.topic and self.topic.startswith(CARD_TOPIC) else None


_COLUMNS = select(_POST.id, _POST.account, _POST.chat, _POST.topic, _POST.status, _POST.error)


def count(tx: Tx) -> int:
    return tx.count(OutboundMessage, _OPEN)


def latest(tx: Tx, most: int) -> list[Undelivered]:
    ids = sorted(tx.values(select(col(OutboundMessage.id)).where(_OPEN)))[-most:]  # ORDER BY would scan every post
    return _read(tx, _COLUMNS.where(_POST.id.in_(ids)))[::-1]


def of_turns(tx: Tx, turns: Sequence[TurnRow]) -> list[Undelivered]:
    """Their answers and their runs' posts, including those that were discarded."""
    topics = [topic for row in turns for topic in (f"turn:{row.id}:{row.position}", f"{OF_RUN}{row.id}")]
    return _read(tx, _COLUMNS.where(_POST.topic.in_(topics), _HAS_FAILED))


def _read(tx: Tx, query: Select[int, str, str, str, str, str]) -> list[Undelivered]:
    return sorted((Undelivered(*row) for row in tx.connection.execute(query)), key=lambda post: post.id)
