"""What a call needs from its requester before it may act with their own account."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel

from channels.content import Button, Card
from gateway.config.project import Project
from gateway.core.clock import UNITS
from gateway.core.people import Actor
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.kinds.base import Transition
from gateway.hitl.approvals.kinds.conversation import ForRequester
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.transaction import Tx


class Confirmation(ForRequester):
    """A call with the requester's account, where someone else has spoken. Any reviewers are asked after it."""

    title = "May {seed} run {tool} with your account?"
    statuses = {
        Status.PENDING: ("Waiting for the person who asked", "waiting"),
        Status.APPROVED: ("Confirmed by {voters}", "good"),
    }
    shows_address = False
    reason = "This acts with your own account. Someone else has spoken here, and may have influenced it."

    def objection(self, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> str | None:
        return "Only the requester can confirm a use of their own account." if actor.by_operator else None


class SignInTerms(BaseModel):
    """The `arguments` of a sign-in. `challenge` is what the server said when it refused. An erasure leaves nothing."""

    service: str = ""
    endpoint: str = ""
    challenge: dict[str, str] = {}

    @classmethod
    def of(cls, approval: Approval) -> Self:
        return cls.model_validate(approval.arguments)

    @property
    def wants_more_scopes(self) -> bool:
        return self.challenge.get("error") == "insufficient_scope"


class SignIn(ForRequester):
    """A turn that waits for its requester to sign in to a service. A room can see its card, which has no link.

    Signing in approves it with their vote. "New link" approves it with none, so that the call asks anew.
    """

    timeout = 30 * UNITS["m"]

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        say = self.wording(project, approval).say
        return {Action.NEW_LINK: say("button_new_link"), Action.DENY: say("button_cancel")}

    def decide(self, tx: Tx, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> Transition:
        return Transition(Status.APPROVED if action == Action.NEW_LINK else Status.DENIED, {})

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        say, is_open = self.wording(project, approval).say, approval.status == Status.PENDING
        approved = "connect_done" if approval.votes else "connect_replaced"
        status = "connect_open" if is_open else approved if approval.status == Status.APPROVED else "connect_over"
        in_room = self.addressee(project, approval)  # a bot may be unable to write to someone who has not written to it
        return Card(
            purpose="question",
            title=say("connect", service=SignInTerms.of(approval).service or "…"),
            tone="waiting" if is_open else "good" if approval.votes else "neutral",
            context=in_room,
            status=f"{say(status)} {say('connect_not_delivered')}" if is_open and in_room else say(status),
            buttons=tuple(
                Button(label=label, value=str(Choice(action, approval.id, approval.revision)))
                for action, label in self.buttons(project, approval, approvers).items()
                if is_open
            ),
        )
