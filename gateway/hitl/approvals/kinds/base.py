"""What every kind of request has to say, with the defaults."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from channels.content import Card
from channels.events import Prompt
from gateway.config.gateway_file import Group
from gateway.config.project import Project
from gateway.core.people import OPERATOR, Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals import cards
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import APPROVING, Action, Choice
from gateway.hitl.approvals.cards import Wording
from gateway.hitl.approvals.edits import Proposal
from gateway.storage.db.tables import (
    Approval,
    Status,
)
from gateway.storage.db.tables.approvals import RETURNED
from gateway.storage.db.transaction import Tx

LONGEST_PREFILL = 3000


class Transition(NamedTuple):
    """What a choice does to a request. `events` are further audit entries, with their details."""

    status: Status
    changes: Mapping[str, object]
    events: Mapping[str, Mapping[str, object]] = {}


class RequestKind:
    """One kind of request. The defaults are a question that a quorum of reviewers approves, or one of them denies."""

    title: str
    labels: Mapping[str, str] = {Action.APPROVE: "Approve", Action.DENY: "Deny"}
    statuses: Mapping[str, Wording] = {}  # in place of `cards.STATUSES`
    shows_address = True
    expires = True
    escalates = True
    awaited = True  # someone waits for it, so it is listed as pending and its time is measured
    holds_turn = False  # a person's turn waits for it, so their `stop` cancels it and it counts as theirs
    for_requester = False  # its card is in their conversation and is theirs alone, so no inbox has it
    about_call = False
    warns_of_repeats = False
    resolved_by_command = False  # with `approvals resolve`, in place of `approve` and `deny`
    asked_once = False  # its row keeps the same question from being asked again
    unfinished: tuple[str | None, ...] = ()  # the outcomes with which an approved one is still open work
    retention: Literal["delete", "blank", "after thread", "keep"] = "delete"
    erased = True  # with whoever asked

    def approvers(self, tx: Tx, project: Project, approval: Approval) -> ApproverSet:
        return ApproverSet.of(tx, project, approval)

    def not_theirs(self, project: Project, approval: Approval) -> str:
        """What anyone else is told who presses a button."""
        return "You are not among the approvers of this request."

    def deadlines(self, now: float, reviewers: Group) -> dict[str, float | None]:
        expires_at = now + reviewers.timeout if self.expires else None
        escalates_at = now + reviewers.escalate.after if reviewers.escalate and self.escalates else None
        return {"expires_at": expires_at, "due_at": escalates_at or expires_at}

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        labels = self.buttons(project, approval, approvers) if approval.status == Status.PENDING else {}
        asking = {action for action in labels if self.prompt(approval, Choice(action, approval.id, approval.revision))}
        status = self.status(approval)
        return cards.draw(project, approval, approvers, self.title, status, labels, asking, self.shows_address)

    def status(self, approval: Approval) -> Wording:
        if approval.outcome == RETURNED:
            return "{outcome} by {closer}", None
        return self.statuses.get(approval.status) or cards.STATUSES[approval.status]

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        """The actions of a pending request, with their labels."""
        return self.labels

    def prompt(self, approval: Approval, choice: Choice) -> Prompt | None:
        """What to ask for, if this choice needs a text."""
        asks = choice.action == Action.SEND_BACK
        return Prompt("Send back", "What should be different?", str(choice)) if asks else None

    async def read_edit(
        self, project: Project, approval: Approval, text: str, secrets: Secrets, now: float
    ) -> Proposal | Arguments:
        """A new call, which is guarded again, or just new arguments. Raises `BadArguments`."""
        raise BadArguments("this request cannot be edited")

    def objection(self, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> str | None:
        """Why this approver may not make this choice."""
        if action not in APPROVING:
            return None
        if not approvers.may_approve(actor):
            return "You asked for this or edited it, so someone else has to approve it."
        counted = approvers.counted(approval.votes)
        if len(counted) == len(approvers.counted((*counted, actor))) < approvers.quorum:
            hint = " The operator has one vote, whoever they vote as." * (actor.real_id == OPERATOR.id)
            return f"Your vote is already counted.{hint}"
        return None

    def decide(self, tx: Tx, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> Transition:
        if action not in APPROVING:
            return Transition(Status.DENIED, {"outcome": RETURNED} if action == Action.SEND_BACK else {})
        votes = approvers.counted((*approval.votes, actor))
        return Transition(Status.APPROVED if len(votes) >= approvers.quorum else Status.PENDING, {"votes": votes})

    def is_open(self, approval: Approval) -> bool:
        """Whether a restore or an erasure has to cancel it."""
        approved = approval.status == Status.APPROVED
        return approval.outcome in self.unfinished if approved else approval.status == Status.PENDING

    def on_closed(self, tx: Tx, project: Project, approval: Approval) -> None:
        """What its end does, besides resuming the turns that waited."""

    def on_erased(self, tx: Tx, approval: Approval) -> None:
        """What else goes when its requester is erased."""


def edit_prompt(choice: Choice, label: str, current: str) -> Prompt:
    return Prompt("Edit", label, str(choice), current * (len(current) <= LONGEST_PREFILL))
