"""The transactions behind the engine: a turn goes in, and its result comes out."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import col

from channels import content
from gateway.agent.loop.turn import Item, Turn
from gateway.core.addresses import PROGRAM, Address
from gateway.core.errors import ActionError
from gateway.core.places import conversation_id, place_of
from gateway.core.tool.definition import File
from gateway.storage.audit import chain
from gateway.storage.db.documents import Origin, Outcome
from gateway.storage.db.tables import (
    Approval,
    AuditEntry,
    AuditText,
    CallRow,
    Conversation,
    Delivery,
    OutboundMessage,
    Status,
    TurnRow,
    TurnStatus,
)
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns
from gateway.storage.queue.leases import is_alive


@dataclass(frozen=True)
class TurnResult:
    """A turn as it stands, with its calls, the approvals that it waits for and the files that its tools gave.

    It has no `outcome` while it is queued or running.
    """

    turn: Turn
    outcome: Outcome | None
    calls: Sequence[CallRow]
    approvals: Sequence[Approval]
    files: tuple[File, ...]


def accept(tx: Tx, conversation: str, turn: Turn, origin: Origin) -> None:
    """Every message becomes a turn here, whether it comes from a chat, the console, the terminal or a program."""
    turns.enqueue(tx, conversation, turn, origin)
    person = turn.requester.id
    text = chain.PersonalText(person, turn.request)
    chain.record(tx, "message", turn.seed, person, text, turn=turn.id, address=turn.address)


def accept_for(tx: Tx, process: str, turn: Turn, origin: Origin) -> None:
    """The turn is reserved for that process while it lives, since no other has its tools and middleware."""
    accept(tx, _open_conversation(tx, turn), turn, origin)
    tx.update(TurnRow, {"id": turn.id}, owner=process)


def adopt(tx: Tx, approval: str, process: str) -> None:
    """Reserve the turns that wait for this approval, if the program that submitted them has gone."""
    for row in tx.find(TurnRow, waits_on=approval):
        if _is_a_programs(row.turn) and not is_alive(tx, row.owner):
            tx.update(TurnRow, {"id": row.id}, owner=process)


def find(tx: Tx, /, **where: str) -> Turn | None:
    """The first such turn that a program submitted."""
    return next((row.turn for row in tx.find(TurnRow, "position", None, **where) if _is_a_programs(row.turn)), None)


def has_outcome(tx: Tx, turn: str) -> bool:
    return _row(tx, turn).status in (TurnStatus.ENDED, TurnStatus.WAITING)


def collect(tx: Tx, turn: str, process: str) -> TurnResult:
    """No adapter serves a program's conversation, so this also takes what is due there out of the outbox."""
    row, pending = _row(tx, turn), []
    outcome = row.outcome or (Outcome(status="ended", cause="cancelled") if row.status == TurnStatus.ENDED else None)
    if row.waits_on:
        adopt(tx, row.waits_on, process)
        pending = tx.find(Approval, id=row.waits_on, status=Status.PENDING)
        outcome = Outcome(status="waiting", notice=" ".join(f"`{each.tool}` needs approval." for each in pending))
    address = Address.parse(row.turn.address)
    due = tx.find(OutboundMessage, "id", status=Delivery.DUE, account=PROGRAM, chat=address.chat)
    posts = [post for post in due if (post.seed, post.place.thread) == (row.turn.seed, address.thread)]
    for post in posts:
        tx.update(OutboundMessage, {"id": post.id}, status=Delivery.SENT)
    sent = (post.content for post in posts if isinstance(post.content, content.File))
    files = tuple(File(file.name, file.data, file.mime) for file in sent)
    return TurnResult(row.turn, outcome, tx.find(CallRow, turn=turn), pending, files)


def history(tx: Tx, conversation: str) -> list[Item]:
    talk = tx.get(Conversation, id=conversation)
    rows = tx.find(TurnRow, "position", conversation=conversation, status=TurnStatus.ENDED)
    return [item for row in rows if talk and row.position > talk.cleared for item in row.turn.items]


def append_to_history(tx: Tx, turn: Turn) -> None:
    """For a turn that took place elsewhere."""
    accept_for(tx, "", turn, Origin(asked=content.Asked(message=turn.id, user=turn.requester.user)))
    tx.update(TurnRow, {"id": turn.id}, status=TurnStatus.ENDED, owner=None)


def delete_conversation(tx: Tx, conversation: str) -> None:
    tx.delete(CallRow, turn=tuple(row.id for row in tx.find(TurnRow, conversation=conversation)))
    tx.delete(TurnRow, conversation=conversation)
    tx.delete(Approval, conversation=conversation)
    tx.delete(Conversation, id=conversation)


def compact(tx: Tx, keep_audit: bool) -> None:
    """For a store in memory with no turn under way, which would otherwise grow with every turn."""
    tx.delete(OutboundMessage, status=tuple(Delivery))
    for table in () if keep_audit else (AuditEntry, AuditText):
        tx.connection.execute(delete(table).where(col(table.seq) < chain.head(tx)[0]))


def _open_conversation(tx: Tx, turn: Turn) -> str:
    id, address = conversation_id(turn.seed, turn.address), Address.parse(turn.address)
    if not tx.update(Conversation, {"id": id}, last_sent_at=tx.now):
        times = {"first_sent_at": tx.now, "last_sent_at": tx.now}
        tx.insert(Conversation, id=id, seed=turn.seed, account=address.account, place=place_of(address), **times)
    return id


def _row(tx: Tx, turn: str) -> TurnRow:
    if not (row := tx.get(TurnRow, id=turn)):
        raise ActionError("The turn was erased before it had ended.")
    return row


def _is_a_programs(turn: Turn) -> bool:
    return turn.address.startswith(f"{PROGRAM}:")
