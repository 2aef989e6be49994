"""A seed's question to its requester. A click answers it like a card, and a message by joining the turn."""

from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals import records
from gateway.hitl.approvals.deadlines import bring_up_to_date
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, Conversation, Kind, Status, TurnRow
from gateway.storage.db.tables.approvals import QUESTION_OF
from gateway.storage.db.transaction import Tx

ANSWER_FOLLOWS = "They answered in their own words:"
"""The call's result, until the message has been screened and is added to it."""


def asked_by(tx: Tx, call: str) -> Approval | None:
    return tx.get(Approval, subject=f"{QUESTION_OF}{call}")


def ask(tx: Tx, project: Project, seed: str, call: str, request: CallRequest, shown: Arguments) -> Approval:
    about = {"tool": "ask_user", "arguments": shown, "rationale": Rationale()}
    subject = f"{QUESTION_OF}{call}"
    return asked_by(tx, call) or records.open_approval(tx, project, Kind.QUESTION, subject, seed, request, "", about)


def close_for_message(tx: Tx, project: Project, conversation: str, author: Actor) -> None:
    """Call it just before the message is queued, so that the turn which asked is ahead of it and takes it in."""
    for question in _pending(tx, conversation, author.id):
        if tx.get(Approval, status=Status.PENDING, conversation=conversation, kind=Kind.HANDOFF):
            return  # the message is for the staff
        talk, asking = tx.one(Conversation, id=conversation), tx.get(TurnRow, waits_on=question.id)
        current = bring_up_to_date(tx, project, question.id)
        if asking and asking.position > talk.cleared and current and current.status == Status.PENDING:
            records.close(tx, project, current, Status.APPROVED, author)
            return


def cancel(tx: Tx, project: Project, row: TurnRow) -> None:
    """For a turn that ends."""
    for question in _pending(tx, row.conversation, row.person):
        if question.request.turn == row.id:
            records.close(tx, project, question, Status.CANCELLED)


def open_result(turn: Turn) -> int | None:
    """The place among its items of a result that still lacks the requester's words."""
    for at in range(len(turn.before_results().items), len(turn.items)):
        if turn.items[at].message["content"] == ANSWER_FOLLOWS:
            return at
    return None


def _pending(tx: Tx, conversation: str, person: str) -> list[Approval]:
    return records.pending(tx, conversation=conversation, kind=Kind.QUESTION, person=person)
