"""What a reviewer's choice does. Buttons, the console and the command line all come here."""

from dataclasses import dataclass

from channels.content import Reply
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.people import OPERATOR, Actor
from gateway.core.places import place_of
from gateway.hitl.approvals import edits, records
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice, offered
from gateway.hitl.approvals.deadlines import bring_up_to_date
from gateway.runtime.outbox.messages import post
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Admission, Approval, Flag, Grant, Kind, Status
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx


@dataclass(frozen=True)
class Refusal:
    """A decision that was not accepted. Nothing changed. `why` is plain text, for whoever tried."""

    why: str


def check(tx: Tx, project: Project, actor: Actor, choice: Choice) -> Approval | Refusal:
    """The approval, if this person may make this choice now. Any other attempt goes on record."""
    approval = bring_up_to_date(tx, project, choice.approval)
    if approval is None:
        record(tx, "vote.refused", None, actor.real_id, why="no such request")
        return Refusal("There is no such request.")
    if why := _objection(project, approval, ApproverSet.of(tx, project, approval), actor, choice):
        return _refuse(tx, approval, actor, choice, why)
    return approval


def _refuse(tx: Tx, approval: Approval, actor: Actor, choice: Choice, why: str) -> Refusal:
    records.note(tx, "vote.refused", approval, actor, choice=choice.action, why=why)
    return Refusal(why)


def _objection(
    project: Project, approval: Approval, approver_set: ApproverSet, actor: Actor, choice: Choice
) -> str | None:
    if not approver_set.includes(actor):
        return "You are not among the approvers of this request."
    if approval.status != Status.PENDING:
        return "This request has expired." if approval.status == Status.EXPIRED else "This request is already decided."
    if approval.outcome == OVERRUNNING:
        return "This call is still running, so nobody can know its outcome yet. Its card will say how it ends."
    if choice.revision not in (None, approval.revision):
        return "This request has been edited. Please look at the card again."
    if choice.action not in offered(approval, approver_set, project):
        return "That choice is not open for this request."
    if choice.action in (Action.APPROVE, Action.GRANT) and approval.kind != Kind.OUTCOME:
        if not approver_set.may_approve(actor):
            return "You asked for this or edited it, so someone else has to approve it."
        counted = approver_set.counted(approval.votes)
        if len(counted) == len(approver_set.counted((*counted, actor))) < approver_set.quorum:
            hint = " The operator has one vote, whoever they vote as." * (actor.real_id == OPERATOR.id)
            return f"Your vote is already counted.{hint}"
    return None


def decide(
    tx: Tx,
    project: Project,
    actor: Actor,
    choice: Choice,
    note: str | None = None,
    edit: edits.Proposal | str | None = None,
) -> Approval | Refusal:
    """Send back comes with a `note`, and Edit with a call or a draft's text. Returns the approval as it then is."""
    approval = check(tx, project, actor, choice)
    if isinstance(approval, Refusal):
        return approval
    if isinstance(edit, str):
        return edits.reword(tx, project, approval, actor, edit)
    if edit:
        if why := edits.apply(tx, project, approval, actor, edit):
            return _refuse(tx, approval, actor, choice, f"That edit is not allowed. {why}")
        return tx.one(Approval, id=approval.id)
    records.note(tx, "vote", approval, actor, choice=choice.action, person=project.people.key(actor.real_id))
    if choice.action in (Action.APPROVE, Action.GRANT):
        return _approve(tx, project, approval, actor, grant=choice.action is Action.GRANT)
    if approval.kind == Kind.REVIEW and not tx.get(Flag, seed=approval.seed, tool=approval.tool):
        tx.insert(Flag, seed=approval.seed, tool=approval.tool, flagged_by=actor.real_id, flagged_at=tx.now)
    again = approval.kind == Kind.POST and choice.action is Action.SEND_BACK
    return records.close(
        tx, project, approval, Status.DENIED, actor, note=note, outcome="returned" if again else approval.outcome
    )


def _approve(tx: Tx, project: Project, approval: Approval, actor: Actor, grant: bool) -> Approval:
    if approval.kind in (Kind.REVIEW, Kind.OUTCOME):  # they let nothing run, so one reviewer's word is enough
        return records.close(tx, project, approval, Status.APPROVED, actor, votes=(actor,))
    approver_set = ApproverSet.of(tx, project, approval)
    votes = approver_set.counted((*approval.votes, actor))
    if len(votes) < approver_set.quorum:
        return records.change(tx, project, approval, votes=votes)
    if grant and approver_set.grants:
        _grant(tx, approval, actor, approver_set.grants)
    if approval.kind == Kind.ACCESS:
        _admit(tx, approval)
    return records.close(tx, project, approval, Status.APPROVED, actor, votes=votes, note=None)


def _grant(tx: Tx, approval: Approval, by: Actor, seconds: float) -> None:
    scope = {"conversation": approval.conversation, "tool": approval.tool, "person": approval.person}
    scope |= {"rule": approval.rationale.rule, "reviewers": approval.reviewers}
    tx.delete(Grant, **scope)
    tx.insert(Grant, **scope, granted_by=by, expires_at=tx.now + seconds)
    records.note(tx, "grant", approval, by, to=approval.person, seconds=seconds)


def _admit(tx: Tx, approval: Approval) -> None:
    stranger, address = approval.request.requester, Address.parse(approval.request.address)
    tx.insert(Admission, seed=approval.seed, person=stranger.id, name=stranger.name, admitted_at=tx.now)
    welcome = Reply(markdown="You have been let in. How can I help?")
    post(tx, address.account, place_of(address), welcome, seed=approval.seed, person=stranger.id)
