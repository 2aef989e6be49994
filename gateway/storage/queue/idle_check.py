"""One cheap question for each poll, so that an idle gateway asks no others."""

from sqlalchemy import bindparam, exists, or_, select
from sqlmodel import col

from gateway.storage.db.tables import Approval, Delivery, Kind, OutboundMessage, TurnRow
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.turns import RUNNABLE

_ANY = select(
    or_(
        *(exists().where(col(TurnRow.status) == status) for status in RUNNABLE),
        exists().where(col(OutboundMessage.status) == Delivery.DUE),
        exists().where(col(Approval.due_at) <= bindparam("now")),
        exists().where(col(Approval.kind) == Kind.OUTCOME, col(Approval.outcome) == OVERRUNNING),
    )
)


def has_work(tx: Tx) -> bool:
    """A turn to run, a post to deliver, a deadline that has passed, or a call whose process has to be watched."""
    return bool(tx.values(_ANY, now=tx.now)[0])
