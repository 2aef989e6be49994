"""What is written under a hand-off's card. Staff's words are queued for the customer, and the rest stays there."""

from collections.abc import Sequence

from channels.content import Asked
from channels.events import Attachment, Message, Notice
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.features.handoff import state
from gateway.hitl.approvals import records
from gateway.hitl.approvals.kinds import KINDS
from gateway.pipeline.inbound.inbox import first_time
from gateway.runtime.outbox.files import notice
from gateway.storage.audit.chain import PersonalText
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue import turns

NOTE = "//"
CLOCKS_DIFFER = 30  # seconds, between a platform's and ours
TOO_LATE = "That was not sent to the customer: this hand-off has ended."
NOT_STAFF = "That was not sent to the customer: only the staff can answer here."


def accept(tx: Tx, project: Project, handoff: Approval, message: Message, author: Actor, key: str) -> None:
    if message.author.bot or not first_time(tx, key):
        return
    handoff, sent_at = tx.one(Approval, id=handoff.id), message.sent_at.timestamp()
    if refusal := _take(tx, project, handoff, author, message.text, message.attachments, sent_at, message.forwarded):
        if refusal == NOT_STAFF and not first_time(tx, f"stranger {handoff.id} {author.id}"):
            return  # once is enough
        state.tell_staff(tx, project, handoff, notice(refusal), author.id)


def accept_typed(tx: Tx, project: Project, id: str, text: str, author: Actor, key: str) -> Notice | None:
    """The text that follows a press of Reply. The console has no threads."""
    if not (handoff := tx.get(Approval, id=id, kind=Kind.HANDOFF)) or not first_time(tx, key):
        return None
    if refusal := _take(tx, project, handoff, author, text, (), tx.now):
        return Notice(refusal)
    state.tell_staff(tx, project, handoff, notice(f"{project.people.name(author)}: {text}"), author.id)
    return None


def _take(
    tx: Tx,
    project: Project,
    handoff: Approval,
    author: Actor,
    text: str,
    files: Sequence[Attachment],
    sent_at: float,
    forwarded: bool = False,
) -> str | None:
    """Returns why it was refused, if it was."""
    if text.lstrip().startswith(NOTE):
        records.note(tx, "handoff.noted", handoff, author)
        return None
    is_staff = KINDS[handoff.kind].approvers(tx, project, handoff).includes(author)
    if not (is_staff and _was_open(handoff, sent_at)):
        refusal = TOO_LATE if is_staff else NOT_STAFF
        records.note(tx, "handoff.refused", handoff, author, why=refusal)
        return refusal
    turn = Turn(id=new_id(16), seed=handoff.seed, requester=author, address=handoff.request.address, request=text)
    asked = Asked(message=turn.id, user=author.user)
    origin = Origin(asked=asked, attachments=tuple(files), untrusted=forwarded, staff_of=handoff.id)
    turns.enqueue(tx, handoff.conversation, turn, origin)
    records.note(tx, "handoff.answered", handoff, author, PersonalText(author.id, text), turn=turn.id)
    return None


def _was_open(handoff: Approval, at: float) -> bool:
    """What was written in time may be read only after an outage, in which the hand-off has run out."""
    ran_out_later = handoff.status == Status.EXPIRED and at < (handoff.expires_at or 0) - CLOCKS_DIFFER
    return handoff.status == Status.PENDING or ran_out_later
