"""What a conversation waits for that approves nothing: the staff, or the requester's answer."""

from collections.abc import Mapping

from channels.content import Button, Card, Fact
from channels.events import Prompt
from gateway.config.gateway_file import Group
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE, Address
from gateway.core.clock import UNITS
from gateway.core.notices import Wording
from gateway.core.people import Actor
from gateway.core.places import place_of
from gateway.core.text import visible
from gateway.hitl.approvals import cards
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.kinds.base import RequestKind, Transition
from gateway.runtime.outbox.files import notice
from gateway.runtime.outbox.messages import FROM_STAFF, UNDER_CARD, post
from gateway.storage.db.tables import (
    Approval,
    AuditEntry,
    AuditText,
    Conversation,
    OutboundMessage,
    Status,
    TurnRow,
)
from gateway.storage.db.transaction import Tx


class HandOff(RequestKind):
    """A conversation that is with the staff, until one of them hands it back or both sides have been silent."""

    title = "{seed} hands over a conversation"
    labels = {Action.APPROVE: "Hand back"}
    statuses = {
        Status.PENDING: ("With the staff. The assistant is silent until it is handed back.", "waiting"),
        Status.APPROVED: ("Handed back by {closer}", "good"),
        Status.DENIED: ("Handed back by {closer}", "good"),
        Status.EXPIRED: ("Handed back, since nobody wrote any more.", "neutral"),
    }
    escalates = False
    retention = "after thread"

    def approvers(self, tx: Tx, project: Project, approval: Approval) -> ApproverSet:
        """Without the setting, only the operator is left."""
        settings = seed.settings.handoff if (seed := project.seeds.get(approval.seed)) else None
        channels, staff = ((settings.to,), settings.staff) if settings else ((), ())
        return ApproverSet.of_groups(project, approval, [Group.model_construct(channels=channels, approvers=staff)])

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        card = super().card(project, approval, approvers)
        facts = tuple(cards.handoff_facts(project, approval))
        return card.model_copy(update={"context": facts, "takes_replies": True})

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        """The console has no threads to answer in."""
        in_console = all(address.account == CONSOLE for address in approvers.channels)
        return {**self.labels, Action.REPLY: "Reply"} if in_console else self.labels

    def prompt(self, approval: Approval, choice: Choice) -> Prompt | None:
        return Prompt("Reply", "Your message to the customer", str(choice)) if choice.action == Action.REPLY else None

    def on_closed(self, tx: Tx, project: Project, approval: Approval) -> None:
        if approval.status != Status.CANCELLED:
            self.tell_customer(tx, project, approval)

    @staticmethod
    def tell_customer(tx: Tx, project: Project, approval: Approval) -> None:
        """That the seed answers again."""
        if talk := tx.get(Conversation, id=approval.conversation):
            back = notice(wording_at(project, talk.account, talk.place, talk.seed).say("handed_back"))
            post(tx, talk.account, talk.place, back, seed=talk.seed, person=approval.person)

    def on_erased(self, tx: Tx, approval: Approval) -> None:
        """What the staff wrote to the customer goes too. Its posts become the customer's, which are erased next."""
        turns = tx.find(TurnRow, conversation=approval.conversation)
        answers = tuple(row.id for row in turns if row.origin.staff_of == approval.id)
        tx.delete(TurnRow, id=answers)
        topics = (f"{FROM_STAFF}{approval.id}", f"{UNDER_CARD}{approval.id}")
        tx.update(OutboundMessage, {"topic": topics}, person=approval.person)
        tx.delete(AuditText, seq=tuple(entry.seq for entry in tx.find(AuditEntry, about=answers)))


class ForRequester(RequestKind):
    """A request that a turn puts to its own requester, where they asked. Not even the operator can answer it."""

    awaited = False
    holds_turn = for_requester = True
    timeout = UNITS["d"]

    def approvers(self, tx: Tx, project: Project, approval: Approval) -> ApproverSet:
        here = (Address.parse(approval.request.address),)
        alone = Group.model_construct(channels=here, approvers=(approval.person,))
        return ApproverSet(project.people, alone, frozenset(alone.approvers), here, quorum=1, requesters=frozenset())

    def not_theirs(self, project: Project, approval: Approval) -> str:
        return self.wording(project, approval).say("question_not_yours")

    def deadlines(self, now: float, reviewers: Group) -> dict[str, float | None]:
        return {"expires_at": now + self.timeout, "due_at": now + self.timeout}

    @staticmethod
    def wording(project: Project, approval: Approval) -> Wording:
        address = Address.parse(approval.request.address)
        return wording_at(project, address.account, place_of(address), approval.seed)

    def addressee(self, project: Project, approval: Approval) -> tuple[Fact, ...]:
        """Whom it is for, where others can see it."""
        address, name = Address.parse(approval.request.address), project.people.name(approval.request.requester)
        label = self.wording(project, approval).say("label_for")
        return () if address.peer or address.account == CONSOLE else (Fact(name=label, value=visible(name)),)


class Question(ForRequester):
    """A seed's question to its requester. It lets nothing run. Its `note` is the option that they chose."""

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        is_open, say = approval.status == Status.PENDING, self.wording(project, approval).say
        answered = "question_chosen" if approval.note else "question_answered"
        status = "question_open" if is_open else answered if approval.status == Status.APPROVED else "question_closed"
        chosen = Fact(name=say("label_answer"), value=visible(approval.note or ""))
        return Card(
            purpose="question",
            takes_replies=True,
            title=say("question"),
            tone="neutral",
            summary=visible(str(approval.arguments.get("question", ""))),
            context=(*self.addressee(project, approval), *[chosen] * (status == "question_chosen")),
            status=say(status),
            buttons=tuple(
                Button(label=visible(label), value=str(Choice(action, approval.id, approval.revision)))
                for action, label in self.buttons(project, approval, approvers).items()
                if is_open
            ),
        )

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        return self._options(approval)

    def decide(self, tx: Tx, approval: Approval, approvers: ApproverSet, actor: Actor, action: str) -> Transition:
        return Transition(Status.APPROVED, {"note": self._options(approval)[action]})

    @staticmethod
    def _options(approval: Approval) -> dict[str, str]:
        options = approval.arguments.get("options")  # an erasure leaves none
        return {f"option{at}": str(each) for at, each in enumerate(options if isinstance(options, list) else ())}
