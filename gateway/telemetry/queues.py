"""How much is waiting, across all processes."""

from sqlmodel import col

from gateway.store.tables import Approval, Delivery, Post, Status, TurnRow, TurnStatus
from gateway.store.transaction import Tx


def queue_lengths(tx: Tx) -> dict[str, int]:
    turns = (TurnStatus.QUEUED, TurnStatus.RUNNING, TurnStatus.WAITING, TurnStatus.HELD)
    posts = (Delivery.DUE, Delivery.FAILED)
    return {
        **{f"turns_{state}": tx.count(TurnRow, TurnRow.status == state) for state in turns},
        "approvals_pending": tx.count(Approval, Approval.status == Status.PENDING),
        **{f"posts_{state}": tx.count(Post, Post.status == state, ~col(Post.draft)) for state in posts},
    }
