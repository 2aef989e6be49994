"""The warning on a card whose call may be a repeat. Reviewers still decide: two refunds of one order can be right."""

from collections.abc import Iterator

from sqlalchemy import bindparam, or_
from sqlmodel import col, select

from gateway.config.project import Project
from gateway.hitl.approvals.kinds import KINDS
from gateway.storage.db.tables import Approval, CallRow, Conversation, Kind, Status, TurnRow
from gateway.storage.db.transaction import Tx, table_of
from gateway.storage.queue import recap

RECENT = 24 * 3600
MOST_COMPARED = 200  # of one tool, for one person or conversation
MOST_NAMED = 3

_RECENT_CALLS = (
    table_of(CallRow)
    .select()
    .join(TurnRow, col(TurnRow.id) == CallRow.turn)
    .where(col(CallRow.tool) == bindparam("tool"), col(CallRow.started_at) > bindparam("since"))
    .where(or_(col(CallRow.person).in_(bindparam("people")), col(TurnRow.conversation) == bindparam("conversation")))
    .order_by(col(CallRow.started_at).desc())
    .limit(MOST_COMPARED)
)
# A request is open for as long as a call has no result from it.
_AWAITED = select(CallRow.approval).where(CallRow.tool == bindparam("tool"), col(CallRow.result).is_(None))
_CHANGED = select(Approval.id).where(Approval.id == bindparam("changed"))
# They are found by id. An OR, or a condition on their kind, would have the database read every request ever made.
_OPEN_REQUESTS = (
    table_of(Approval)
    .select()
    .where(col(Approval.id).in_(_AWAITED.where(col(CallRow.started_at).is_(None)).union_all(_CHANGED.correlate(None))))
    .where(col(Approval.tool) == bindparam("tool"))
    .where(or_(col(Approval.person).in_(bindparam("people")), col(Approval.conversation) == bindparam("conversation")))
    .order_by(col(Approval.created_at).desc())
    .limit(MOST_COMPARED)
)


def outdated(tx: Tx, project: Project, changed: Approval) -> Iterator[tuple[Approval, str | None]]:
    """The waiting cards whose warning is no longer right now that this one has changed, each with its new one."""
    if not KINDS[changed.kind].about_call:
        return
    requests = _open_requests(tx, project, changed, changed)
    # One that has a warning may have been identical until this one was edited.
    cards = [each for each in requests if each.arguments == changed.arguments or each.rationale.repeats]
    for card in {each.id: each for each in (*cards, changed)}.values():
        if card.status == Status.PENDING and KINDS[card.kind].warns_of_repeats:
            warning = " ".join(_warnings(tx, project, card, _open_requests(tx, project, card, changed))) or None
            if warning != card.rationale.repeats:
                yield card, warning


def _warnings(tx: Tx, project: Project, card: Approval, requests: list[Approval]) -> Iterator[str]:
    calls = tx.rows(CallRow, _RECENT_CALLS, **_related(project, card), since=tx.now - RECENT)
    ran = [call for call in calls if call.arguments == card.arguments and call.id != card.subject]
    for call in ran[:MOST_NAMED]:
        if call.started_at and (ending := recap.ending_of(tx, call)):
            when = f"{project.local_time(call.started_at):%a %d %b at %H:%M %Z}"
            yield f"An identical call already ran on {when} ({ending})."
    twins = [each for each in requests if each.arguments == card.arguments and each.id != card.id]
    for twin in twins[:MOST_NAMED]:
        if twin.status == Status.PENDING:
            yield f"An identical request, {twin.id}, is still open."
        elif twin.status == Status.APPROVED and twin.outcome in (None, "running"):
            yield f"An identical request, {twin.id}, is already approved."
    askers = tx.find(TurnRow, id=tuple(call.turn for call in tx.find(CallRow, approval=card.id)))
    if any(turn.position <= tx.one(Conversation, id=turn.conversation).cleared for turn in askers):
        yield "This request is still open from before the conversation was started afresh."
    if len(askers) > 1:
        yield "The identical call was asked for again. This one request covers both, and runs once."


def _open_requests(tx: Tx, project: Project, card: Approval, changed: Approval) -> list[Approval]:
    """`changed` may be so new that no call refers to it yet."""
    requests = tx.rows(Approval, _OPEN_REQUESTS, **_related(project, card), changed=changed.id)
    return [each for each in requests if each.kind == Kind.CALL]


def _related(project: Project, card: Approval) -> dict[str, object]:
    """The same tool, in the same conversation or for the same person anywhere."""
    people = list(project.people.aliases(card.request.requester))
    return {"tool": card.tool, "conversation": card.conversation, "people": people}
