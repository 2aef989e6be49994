"""What is waiting, across all processes."""

from sqlalchemy import bindparam, exists, or_, select
from sqlmodel import col

from gateway.storage.db.tables import Approval, Delivery, Kind, OutboundMessage, Status, TurnRow, TurnStatus
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.turns import RUNNABLE

# One cheap question for each poll, so that an idle gateway asks no others.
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


def queue_lengths(tx: Tx) -> dict[str, int]:
    turns = (TurnStatus.QUEUED, TurnStatus.RUNNING, TurnStatus.WAITING, TurnStatus.HELD)
    posts = (Delivery.DUE, Delivery.FAILED)
    return {
        **{f"turns_{state}": tx.count(TurnRow, TurnRow.status == state) for state in turns},
        "approvals_pending": tx.count(Approval, Approval.status == Status.PENDING),
        **{
            f"posts_{state}": tx.count(OutboundMessage, OutboundMessage.status == state, ~col(OutboundMessage.draft))
            for state in posts
        },
    }
