"""Erasing a person's own turns, requests and posts."""

from sqlalchemy import update
from sqlmodel import col

from channels.content import Reply
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.people import OPERATOR
from gateway.hitl.alerts import alert
from gateway.hitl.approvals import records
from gateway.hitl.approvals.kinds import KINDS
from gateway.runtime.outbox.messages import CARD_TOPIC
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import CallRequest
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import (
    Approval,
    CallRow,
    ConsoleMessage,
    Delivery,
    OutboundMessage,
    Status,
    TurnRow,
    TurnStatus,
)
from gateway.storage.db.transaction import StopAsked, Tx
from gateway.storage.queue import turns
from gateway.storage.queue.leases import is_alive


class StillRunning(Exception):
    """A turn that cannot be erased yet. A process has this turn in its memory, and would write it back."""


def check_at_rest(tx: Tx, row: TurnRow) -> None:
    if row.status == TurnStatus.RUNNING and is_alive(tx, row.owner):
        raise StillRunning(row.id)


def stop_turns(tx: Tx, subject: Subject) -> None:
    """From here on none of them starts a tool. One that is running is left to finish, so that its outcome is known."""
    theirs = update(TurnRow).where(col(TurnRow.status).in_(turns.OPEN), subject.owns(TurnRow.person))
    tx.connection.execute(theirs.values(stopping=True))
    tx.signals.append(StopAsked())


def delete_turn(project: Project, tx: Tx, row: TurnRow) -> bool:
    check_at_rest(tx, row)
    if row.status != TurnStatus.ENDED:
        for call in tx.find(CallRow, turn=row.id, result=None):
            if call.started_at and not call.rationale.composite:
                _report_unknown(tx, project, row.turn.seed, call)
        record(tx, "turn.stopped", row.turn.seed, OPERATOR.id, turn=row.id)
    tx.delete(CallRow, turn=row.id)
    return bool(tx.delete(TurnRow, id=row.id))


def _report_unknown(tx: Tx, project: Project, seed: str, call: CallRow) -> None:
    """A crash cut it off, and its turn will never resume to say so."""
    record(tx, "call.ended", seed, call.person, call=call.id, tool=call.tool, ending="unknown")
    if call.approval:
        tx.update(Approval, {"id": call.approval}, outcome="unknown")
    alert(tx, project, f"The call {call.id} of {call.tool} was cut off, and then erased. It may have run.", seed)


def blank_approval(project: Project, subject: Subject, tx: Tx, row: Approval) -> bool:
    """The row stays, as the record of a decision. If it was open, its cards are redrawn without text or buttons."""
    blank = {
        "arguments": {},
        "request": CallRequest(requester=subject.unnamed(row.request.requester), address=row.request.address),
        "rationale": row.rationale.model_copy(update={"preview": None}),
        "note": None,
        "subject": row.id,  # it was a digest of the arguments
    }
    if all(getattr(row, name) == value for name, value in blank.items()):
        return False
    tx.update(Approval, {"id": row.id}, **blank)
    kind = KINDS[row.kind]
    kind.on_erased(tx, row)
    is_open = kind.is_open(row) and row.outcome != "running"  # that call is left to finish
    for card in tx.find(OutboundMessage, topic=f"{CARD_TOPIC}{row.id}"):
        if is_open and card.receipts:
            _remove_from_console(tx, card)
        else:
            _blank(tx, card)
    if is_open:
        records.close(tx, project, tx.one(Approval, id=row.id), Status.CANCELLED, OPERATOR)
    return True


def blank_post(tx: Tx, row: OutboundMessage) -> bool:
    """A card is left to `blank_approval`, unless its approval no longer exists."""
    if row.topic and row.topic.startswith(CARD_TOPIC) and tx.get(Approval, id=row.topic.removeprefix(CARD_TOPIC)):
        return False
    _blank(tx, row)
    return True


def _blank(tx: Tx, row: OutboundMessage) -> None:
    """Not deleted: SQLite would give its id to the next post, while this one may still be being delivered."""
    _remove_from_console(tx, row)
    status = Delivery.SENT if row.status == Delivery.SENT else Delivery.CANCELLED
    gone = {"content": Reply(markdown=""), "person": None, "topic": None, "receipts": (), "error": None}
    tx.update(OutboundMessage, {"id": row.id}, **gone, status=status, draft=False, revision=row.revision + 1)


def console_keys(row: OutboundMessage) -> tuple[str, ...]:
    """The console's copies of a post, with the one whose receipt a crash may have lost."""
    return (f"{row.key}0", *(receipt.message for receipt in row.receipts)) if row.account == CONSOLE else ()


def _remove_from_console(tx: Tx, row: OutboundMessage) -> None:
    if keys := console_keys(row):
        tx.delete(ConsoleMessage, key=keys)
