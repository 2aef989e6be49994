"""Whatever was open in a backup may have been finished since, so a restore ends it. Only its cards show that."""

from dataclasses import dataclass

from sqlalchemy import update
from sqlmodel import col

from channels.notes import CURSOR
from gateway.config.project import Project
from gateway.core.people import OPERATOR
from gateway.core.tool.execution import Result
from gateway.features import Delete
from gateway.features.registry import decisions
from gateway.hitl.approvals import records, task_grants
from gateway.hitl.approvals.kinds import KINDS
from gateway.runtime.account_notes import note_key
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import (
    AccountState,
    Approval,
    CallRow,
    Delivery,
    Grant,
    MessagePart,
    Note,
    OutboundMessage,
    Process,
    Status,
    TurnRow,
    TurnStatus,
)
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.turns import OPEN

UNKNOWN = Result(
    "Outcome unknown: a backup was restored, and this may have run since. Do not call it again.", "unknown"
)
NOTICE = "This request was cancelled when the gateway was restored from a backup."
NOTE = "A backup was restored. This may have been decided, and acted on, after that backup was taken."


@dataclass(frozen=True)
class Cancelled:
    turns: int
    approvals: int
    grants: int
    posts: int


def cancel_open_work(tx: Tx, project: Project, taken_at: str) -> Cancelled:
    tx.delete(Process)
    tx.delete(MessagePart)
    # What was said before the restore may have been answered, so catch-up must not read it.
    heard = col(AccountState.first_heard).is_not(None)
    tx.connection.execute(update(AccountState).where(heard).values(first_heard=tx.now, heard_until=tx.now))
    for account in tx.find(AccountState):
        tx.delete(Note, key=note_key(account.name, CURSOR))
    for table, how in decisions(lambda table: table.restore):
        if isinstance(how, Delete):
            tx.delete(table)
        else:
            how(tx)
    posts = tx.update(OutboundMessage, {"status": (Delivery.DUE, Delivery.FAILED)}, status=Delivery.CANCELLED)
    cancelled = Cancelled(_end_turns(tx, project), _cancel_approvals(tx, project), tx.delete(Grant), posts)
    # Cards have been redrawn. One that had not been sent stays unsent.
    for post in tx.find(OutboundMessage, status=Delivery.DUE):
        if not post.receipts:
            tx.update(OutboundMessage, {"id": post.id}, status=Delivery.CANCELLED)
    record(tx, "backup.restored", None, OPERATOR.id, taken_at=taken_at, cancelled=vars(cancelled))
    return cancelled


def _end_turns(tx: Tx, project: Project) -> int:
    """Every call gets a result, so that the history stays one that a model accepts."""
    rows = tx.find(TurnRow, status=OPEN)
    for row in rows:
        tx.update(CallRow, {"turn": row.id, "result": None}, result=UNKNOWN)
        turn = row.turn
        while call := turn.next_call:
            known = tx.get(CallRow, id=call.id)
            turn = turn.add_result(call, (known and known.result) or UNKNOWN)
        ended = {"status": TurnStatus.ENDED, "owner": None, "waits_on": None, "epoch": row.epoch + 1}
        tx.update(TurnRow, {"id": row.id}, turn=turn.say(NOTICE) if turn.items else turn, **ended)
        task_grants.review(tx, project, row.id)
    return len(rows)


def _cancel_approvals(tx: Tx, project: Project) -> int:
    tx.update(Approval, {"outcome": OVERRUNNING}, outcome="unknown")
    rows = [row for row in tx.find(Approval, status=(Status.PENDING, Status.APPROVED)) if KINDS[row.kind].is_open(row)]
    for row in rows:
        closed = {"status": Status.CANCELLED, "closed_by": OPERATOR, "note": NOTE, "due_at": None}
        subject = row.id if KINDS[row.kind].asked_once else row.subject  # it may then be asked once more
        tx.update(Approval, {"id": row.id}, version=row.version + 1, subject=subject, **closed)
        records.note(tx, "approval.cancelled", row, OPERATOR, why="restore")
        records.show(tx, project, tx.one(Approval, id=row.id))
    return len(rows)
