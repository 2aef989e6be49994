"""The question "did it run?" about a call that is still running. Only the call's end or its process's answers it."""

from channels import content
from channels.markdown.literal import code
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.notices import STANDARD
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result, outcome_unknown, refusal_beside, shorten
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals import records
from gateway.hitl.approvals.cards import LONGEST_QUOTE
from gateway.runtime.outbox.messages import post
from gateway.security.guard.rules import Tier
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Approval, CallRow, Conversation, Kind, Status, TurnRow, TurnStatus
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import is_alive

CUT_OFF = "It was cut off, and is never repeated by itself."
TIMED_OUT = "It timed out, and could not be stopped."
IN_THE_WAY = "An earlier call of this tool is still running. Ask again when it has ended."
_NOTICES = {"done": "late_done", "failed": "late_failed", "unknown": "late_unknown"}


def refusal(tx: Tx, tool: Tool, arguments: Arguments) -> Result | None:
    """Why this call may not start, if an earlier one in any process stands in its way."""
    questions = () if tool.read_only else tx.find(Approval, kind=Kind.OUTCOME, tool=tool.name, outcome=OVERRUNNING)
    return refusal_beside(tool, arguments, [question.arguments for question in questions])


def orphans(tx: Tx, process: str) -> list[Approval]:
    """The questions about calls whose process has died. `process` is the one that asks."""
    questions = tx.find(Approval, kind=Kind.OUTCOME, outcome=OVERRUNNING)
    return [each for each in questions if (host := each.rationale.running_in) != process and not is_alive(tx, host)]


def reassign(tx: Tx, process: str, heir: str) -> None:
    for question in tx.find(Approval, kind=Kind.OUTCOME, outcome=OVERRUNNING):
        if question.rationale.running_in == process:
            rationale = question.rationale.model_copy(update={"running_in": heir})
            tx.update(Approval, {"id": question.id}, rationale=rationale)


def give_up_orphans(tx: Tx, project: Project, process: str) -> None:
    for question in orphans(tx, process):
        about = {"call": question.subject, "tool": question.tool, "ending": "unknown", "late": True}
        record(tx, "call.ended", question.seed, question.person, **about)
        conclude(tx, project, question.subject, outcome_unknown("the gateway stopped while the tool was running"))


def conclude(tx: Tx, project: Project, call: str, result: Result) -> None:
    """Bring the call's row and cards up to date with how it ended, and tell whoever asked for it."""
    if row := tx.get(CallRow, id=call):
        tx.update(CallRow, {"id": call}, result=result)
        if row.approval and (approval := tx.get(Approval, id=row.approval)):
            records.change(tx, project, approval, **records.ending_of(result))
    if not (question := tx.get(Approval, kind=Kind.OUTCOME, subject=call)):
        return
    if result.ending == "unknown":
        rationale = question.rationale.because(CUT_OFF)
        records.change(tx, project, question, outcome=None, rationale=rationale)
    else:  # nothing is left to ask. With no row, its text has been erased, and none may be added
        note = shorten(result.text, LONGEST_QUOTE) if row else None
        records.close(tx, project, question, Status.CANCELLED, outcome=result.ending, note=note)
    if not row:
        return
    if row.tier == Tier.REVIEW and not row.rationale.covered_by and result.ending != "unknown":
        about = {"tool": row.tool, "arguments": row.arguments, "rationale": row.rationale, **records.ending_of(result)}
        records.open_approval(tx, project, Kind.REVIEW, call, question.seed, question.request, row.reviewers, about)
    _tell(tx, project, question, row, _NOTICES[result.ending])


def _tell(tx: Tx, project: Project, question: Approval, row: CallRow, key: str) -> None:
    """The result itself stays out of the chat, since no guardrail has seen it."""
    if not (turn := tx.get(TurnRow, id=row.turn)):
        return
    if turn.status == TurnStatus.ENDED:  # so that the model knows it in later turns
        tx.update(TurnRow, {"id": turn.id}, turn=turn.turn.say(STANDARD.say(key, tool=code(row.tool))))
    if not turn.origin.run:
        talk = tx.one(Conversation, id=turn.conversation)
        notice = wording_at(project, talk.account, talk.place, talk.seed).say(key, tool=code(row.tool))
        reply = content.Reply(markdown=notice, links=frozenset(), asked=turn.origin.asked)
        post(tx, talk.account, talk.place, reply, seed=question.seed, person=row.person)
