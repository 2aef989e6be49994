"""Requests about tool calls: before they run, and after."""

from collections.abc import Mapping

from channels.content import Card, Fact
from channels.events import Prompt
from gateway.config.project import Project
from gateway.core.clock import format_duration
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.signature import BadArguments
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.cards import Wording
from gateway.hitl.approvals.edits import Proposal, context_of, edited_arguments, write_arguments
from gateway.hitl.approvals.kinds.base import RequestKind, Transition, edit_prompt
from gateway.storage.db.tables import (
    Approval,
    Flag,
    Grant,
    Status,
)
from gateway.storage.db.tables.approvals import OVERRUNNING
from gateway.storage.db.transaction import Tx

FOR_THIS_TASK = "Allow for this task"


class ToolCall(RequestKind):
    """A call that waits at Tier 3."""

    title = "{seed} asks to run {tool}"
    labels = {**RequestKind.labels, Action.SEND_BACK: "Send back"}
    statuses = {Status.APPROVED: ("Approved by {voters} · {outcome}", None)}
    holds_turn = about_call = warns_of_repeats = True
    unfinished = (None, "running")

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        card = super().card(project, approval, approvers)
        offered = approval.status == Status.PENDING and Action.GRANT_TASK in self.buttons(project, approval, approvers)
        if not (offered or self.grants_task(approval)):
            return card
        name = f"{FOR_THIS_TASK} also covers" if offered else "Allowed until the task ends"
        covered = Fact(name=name, value=", ".join(approval.rationale.task_tools))
        return card.model_copy(update={"context": (*card.context, covered)})

    @staticmethod
    def grants_task(approval: Approval) -> bool:
        return approval.status == Status.APPROVED and approval.rationale.task_granted

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        labels = dict(self.labels)
        if approval.arguments and approval.tool in project.code.tools:  # a forged tool's edit could not be validated
            labels[Action.EDIT] = "Edit"
        if approval.rationale.task_tools and approvers.grants_tasks:
            labels[Action.GRANT_TASK] = FOR_THIS_TASK
        if approval.rationale.grantable and approvers.grants:
            labels[Action.GRANT] = f"Allow for {format_duration(approvers.grants)}"
        return labels

    def prompt(self, approval: Approval, choice: Choice) -> Prompt | None:
        if choice.action != Action.EDIT:
            return super().prompt(approval, choice)
        return edit_prompt(choice, "New values, as name: value lines", write_arguments(approval.arguments))

    async def read_edit(
        self, project: Project, approval: Approval, text: str, secrets: Secrets, now: float
    ) -> Proposal:
        if not (tool := project.code.tools.get(approval.tool or "")):
            raise BadArguments("the tool no longer exists")
        arguments = await edited_arguments(tool, text, approval.arguments)
        return await Proposal.of(tool, arguments, secrets, context_of(project, approval), project.local_time(now))

    def decide(self, tx: Tx, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> Transition:
        transition = super().decide(tx, approval, approvers, actor, action)
        # Set on every decision, since a request that was granted may have been reopened.
        rationale = approval.rationale.model_copy(update={"task_granted": action == Action.GRANT_TASK})
        transition = transition._replace(changes={**transition.changes, "rationale": rationale})
        if rationale.task_granted:
            task = {"to": approval.person, "task": approval.request.turn, "tools": list(rationale.task_tools)}
            return transition._replace(events={"grant": task})
        if action != Action.GRANT or not (seconds := approvers.grants):
            return transition
        scope = {"conversation": approval.conversation, "tool": approval.tool, "person": approval.person}
        scope |= {"rule": approval.rationale.rule, "reviewers": approval.reviewers}
        tx.delete(Grant, **scope)
        tx.insert(Grant, **scope, granted_by=actor, expires_at=tx.now + seconds)
        return transition._replace(events={"grant": {"to": approval.person, "seconds": seconds}})


class PastCall(RequestKind):
    """A question about a call that has started. It lets nothing run, so one reviewer's word is enough."""

    about_call = True

    def decide(self, tx: Tx, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> Transition:
        fine = action == Action.APPROVE
        return Transition(Status.APPROVED, {"votes": (actor,)}) if fine else Transition(Status.DENIED, {})


class Review(PastCall):
    """A call that ran at Tier 2."""

    title = "{seed} ran {tool}"
    labels = {Action.APPROVE: "Looks fine", Action.DENY: "Flag"}
    statuses = {
        Status.PENDING: ("{outcome}. Please look it over.", "neutral"),
        Status.APPROVED: ("Looks fine to {voters}", "good"),
        Status.DENIED: ("Flagged by {closer}. The tool needs approval until the flag is cleared.", "bad"),
        Status.EXPIRED: ("{outcome}. Expired without a review.", "neutral"),
    }
    escalates = awaited = False
    warns_of_repeats = True

    def decide(self, tx: Tx, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> Transition:
        for tool in self.tools(approval) if action == Action.DENY else ():
            if not tx.get(Flag, seed=approval.seed, tool=tool):
                tx.insert(Flag, seed=approval.seed, tool=tool, flagged_by=actor.real_id, flagged_at=tx.now)
        return super().decide(tx, approval, approvers, actor, action)

    def tools(self, approval: Approval) -> tuple[str, ...]:
        return (approval.tool or "",)


class TaskReview(Review):
    """The calls that ran under a task grant, once their turn has ended."""

    title = "{seed} has ended a task"
    statuses = {
        **Review.statuses,
        Status.PENDING: ("Allowed for this task by {voters}. Please look over what ran.", "neutral"),
        Status.DENIED: (
            "Flagged by {closer}. These tools need approval until the flags are cleared.",
            "bad",
        ),
        Status.EXPIRED: ("Expired without a review.", "neutral"),
    }
    about_call = warns_of_repeats = False

    def tools(self, approval: Approval) -> tuple[str, ...]:
        return approval.rationale.task_tools


class UnknownOutcome(PastCall):
    """A call that was cut off, or has timed out and is still running."""

    title = "Did {tool} run?"
    labels = {Action.APPROVE: "It ran", Action.DENY: "It did not run"}
    statuses = {
        Status.PENDING: ("Outcome unknown. Until this is settled, the tool needs approval there.", "bad"),
        Status.APPROVED: ("It ran, says {voters}", "good"),
        Status.DENIED: ("It did not run, says {closer}", "neutral"),
        OVERRUNNING: ("It is still running, so it cannot be settled or repeated. Its end will show here.", "waiting"),
        "done": ("It ran, and finished late. Its result is in the note.", "good"),
        "failed": ("It ran, and failed late. Its error is above.", "bad"),
    }
    expires = False
    resolved_by_command = True

    def status(self, approval: Approval) -> Wording:
        return self.statuses.get(approval.outcome or "") or super().status(approval)

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        return {} if approval.outcome == OVERRUNNING else self.labels

    def objection(self, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> str | None:
        running = "This call is still running, so nobody can know its outcome yet. Its card will say how it ends."
        return running if approval.outcome == OVERRUNNING else None
