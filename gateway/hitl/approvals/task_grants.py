"""Task grants. One is the approved request on whose card it was given, so it cannot outlast its turn."""

import json
from collections.abc import Mapping

from pydantic import JsonValue
from sqlalchemy import bindparam
from sqlmodel import col, select

from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.text import ellipsized
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.kinds.calls import ToolCall
from gateway.storage.db.documents import Rationale
from gateway.storage.db.tables import Approval, CallRow, Kind, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, table_of
from gateway.storage.queue import recap, turns

LONGEST_VALUE = 60
LONGEST_LINE = 300
UNASKED = "These calls ran on one approval. The audit log has their arguments in full."

_ASKED_BY_TURN = (
    table_of(Approval)
    .select()
    .where(col(Approval.id).in_(select(CallRow.approval).where(CallRow.turn == bindparam("turn"))))
    .order_by(col(Approval.created_at), col(Approval.id))
)


def given(tx: Tx, turn: str) -> list[Approval]:
    """A turn that only joined a request has no part in its grant."""
    asked = tx.rows(Approval, _ASKED_BY_TURN, turn=turn)
    return [each for each in asked if ToolCall.grants_task(each) and each.request.turn == turn]


def in_force(tx: Tx, project: Project, turn: str, voters: Mapping[str, Actor]) -> list[Approval]:
    """Those whose group still gives them, and whose giver could still give them. `voters` have today's roles."""

    def stands(grant: Approval) -> bool:
        approvers, giver = ApproverSet.of(tx, project, grant), grant.closed_by
        return bool(approvers.grants_tasks and giver and approvers.may_approve(voters.get(giver.id, giver)))

    if not any(group.grants_tasks for group in project.settings.reviewers.values()):
        return []
    return list(filter(stands, given(tx, turn)))


def review(tx: Tx, project: Project, turn: str) -> None:
    """At the turn's end, each grant's card becomes the review of what ran under it."""
    for grant in given(tx, turn):
        calls = [call for call in recap.calls_of(tx, turn) if grant.id in (call.approval, call.rationale.covered_by)]
        if not (ran := [(call, ending) for call in calls if (ending := recap.ending_of(tx, call))]):
            continue
        about = {
            "arguments": {"ran": "\n".join(_line(call, ending) for call, ending in ran)},
            "rationale": Rationale(reasons=(UNASKED,), task_tools=tuple({call.tool: None for call, _ in ran})),
            "escalated_to": grant.escalated_to,
            "votes": (grant.closed_by,),
        }
        subject = f"task {grant.id}"
        records.open_approval(
            tx, project, Kind.TASK, subject, grant.seed, grant.request, grant.reviewers, about, cards_of=grant
        )


def end(tx: Tx, project: Project, turn: str) -> None:
    """Before the turn does: reviewers allowed the task that they saw, and the requester has changed it."""
    review(tx, project, turn)
    for grant in given(tx, turn):
        records.change(tx, project, grant, rationale=grant.rationale.model_copy(update={"task_granted": False}))


def end_if_overtaken(tx: Tx, project: Project, row: TurnRow) -> None:
    """For a turn that begins to wait. It will resume after its requester's newer messages, and read them."""
    theirs = turns.open_of(tx, row.conversation, row.person)
    if any(each.epoch == 0 and each.status in (TurnStatus.QUEUED, TurnStatus.HELD) for each in theirs):
        end(tx, project, row.id)


def end_for_message(tx: Tx, project: Project, conversation: str, person: str) -> None:
    """Their turns that wait will resume after this message, and read it as they would a correction."""
    for row in tx.find(TurnRow, status=TurnStatus.WAITING, conversation=conversation, person=person):
        end(tx, project, row.id)


def _line(call: CallRow, ending: str) -> str:
    """In JSON, so that no argument can pass for another call."""
    arguments = json.dumps({name: _brief(value) for name, value in call.arguments.items()}, ensure_ascii=False)
    return ellipsized(f"{call.tool} ({ending}) {arguments}", LONGEST_LINE)


def _brief(value: JsonValue) -> JsonValue:
    return ellipsized(value, LONGEST_VALUE) if isinstance(value, str) else value
