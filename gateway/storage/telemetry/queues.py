"""How much is waiting, across all processes."""

from sqlmodel import col

from gateway.storage.db.tables import Approval, Delivery, OutboundMessage, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx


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
