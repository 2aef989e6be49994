"""Each kind of waiting: its card, its buttons, who decides, and how it ends. Other code asks these objects."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from channels.content import Button, Card, Fact
from channels.events import Prompt
from gateway.config.gateway_file import Group
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE, Address
from gateway.core.clock import UNITS, format_duration
from gateway.core.people import OPERATOR, Actor
from gateway.core.places import place_of
from gateway.core.secrets import Secrets
from gateway.core.text import visible
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals import cards
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import APPROVING, Action, Choice
from gateway.hitl.approvals.cards import Wording
from gateway.hitl.approvals.edits import Proposal, context_of, read_arguments, write_arguments
from gateway.runtime.outbox.files import notice
from gateway.runtime.outbox.messages import FROM_STAFF, UNDER_CARD, post
from gateway.storage.db.tables import (
    Admission,
    Approval,
    AuditEntry,
    AuditText,
    Conversation,
    Flag,
    Grant,
    InboxEntry,
    Kind,
    OutboundMessage,
    Status,
    TurnRow,
)
from gateway.storage.db.tables.approvals import OVERRUNNING, RETURNED
from gateway.storage.db.transaction import Tx

LONGEST_PREFILL = 3000
FOR_THIS_TASK = "Allow for this task"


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
    about_call = False
    warns_of_repeats = False
    resolved_by_command = False  # with `approvals resolve`, in place of `approve` and `deny`
    asked_once = False  # its row keeps the same question from being asked again
    unfinished: tuple[str | None, ...] = ()  # the outcomes with which an approved one is still open work
    retention: Literal["delete", "blank", "keep"] = "delete"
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
        return _edit_prompt(choice, "New values, as name: value lines", write_arguments(approval.arguments))

    async def read_edit(
        self, project: Project, approval: Approval, text: str, secrets: Secrets, now: float
    ) -> Proposal:
        if not (tool := project.code.tools.get(approval.tool or "")):
            raise BadArguments("the tool no longer exists")
        arguments = await tool.signature.check(read_arguments(text, approval.arguments))
        if arguments == approval.arguments:
            raise BadArguments("these are the arguments that it has already")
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


class Access(RequestKind):
    """A stranger who wants to talk to a seed."""

    title = "Someone asks to talk to {seed}"
    expires = False
    asked_once = True
    retention = "blank"

    def on_closed(self, tx: Tx, project: Project, approval: Approval) -> None:
        if approval.status == Status.APPROVED:
            stranger, address = approval.request.requester, Address.parse(approval.request.address)
            tx.insert(Admission, seed=approval.seed, person=stranger.id, name=stranger.name, admitted_at=tx.now)
            welcome = notice(wording_at(project, address.account, place_of(address), approval.seed).say("admitted"))
            post(tx, address.account, place_of(address), welcome, seed=approval.seed, person=stranger.id)

    def on_erased(self, tx: Tx, approval: Approval) -> None:
        tx.delete(InboxEntry, key=f"stranger {approval.seed} {approval.person}")  # they may ask once more


class DraftPost(RequestKind):
    """A post that a run wants to make. An edited text is screened once approved, just before it is posted."""

    title = "{seed} asks to post"
    labels = {**ToolCall.labels, Action.EDIT: "Edit"}
    statuses = {**ToolCall.statuses, Status.EXPIRED: ("Expired. Nothing was posted.", "neutral")}
    shows_address = False  # its arguments name its destinations
    unfinished = (None,)

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        """A destination whose name is not known keeps its address."""

        def named(to: Fact) -> Fact:
            places = (cards.place_name(approval.request, each) or each for each in to.value.split(", "))
            return Fact(name=to.name, value=", ".join(places))

        card = super().card(project, approval, approvers)
        arguments = tuple(named(each) if each.name == "to" else each for each in card.arguments)
        return card.model_copy(update={"arguments": arguments})

    def prompt(self, approval: Approval, choice: Choice) -> Prompt | None:
        if choice.action != Action.EDIT:
            return super().prompt(approval, choice)
        return _edit_prompt(choice, "The new text of the post", str(approval.arguments["text"]))

    async def read_edit(
        self, project: Project, approval: Approval, text: str, secrets: Secrets, now: float
    ) -> Arguments:
        if text.strip() in ("", approval.arguments["text"]):
            raise BadArguments("write the whole post, as it should be")
        return approval.arguments | {"text": text.strip()}


class ToolShare(RequestKind):
    """A forged tool that is offered to all seeds. It is shared for as long as this row says Approved."""

    title = "May {seed} share {tool} with all assistants?"
    statuses = {Status.EXPIRED: ("Expired. Nothing was shared.", "neutral")}
    retention = "keep"
    erased = False


class ChangedTools(RequestKind):
    """The new or changed tools of an MCP server, which get only one card."""

    title = "May {seed} use the changed tools of {tool}?"
    statuses = {Status.DENIED: ("Denied by {closer}. These tools stay held back.", "bad")}
    shows_address = expires = False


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

    def approvers(self, tx: Tx, project: Project, approval: Approval) -> ApproverSet:
        """Without the setting, only the operator is left."""
        settings = seed.settings.handoff if (seed := project.seeds.get(approval.seed)) else None
        channels, staff = ((settings.to,), settings.staff) if settings else ((), ())
        return ApproverSet.of_groups(project, approval, [Group.model_construct(channels=channels, approvers=staff)])

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        card = super().card(project, approval, approvers)
        return card.model_copy(update={"context": tuple(cards.handoff_facts(project, approval))})

    def buttons(self, project: Project, approval: Approval, approvers: ApproverSet) -> Mapping[str, str]:
        """The console has no threads to answer in."""
        in_console = all(address.account == CONSOLE for address in approvers.channels)
        return {**self.labels, Action.REPLY: "Reply"} if in_console else self.labels

    def prompt(self, approval: Approval, choice: Choice) -> Prompt | None:
        return Prompt("Reply", "Your message to the customer", str(choice)) if choice.action == Action.REPLY else None

    def on_closed(self, tx: Tx, project: Project, approval: Approval) -> None:
        if approval.status != Status.CANCELLED and (talk := tx.get(Conversation, id=approval.conversation)):
            back = notice(wording_at(project, talk.account, talk.place, talk.seed).say("handed_back"))
            post(tx, talk.account, talk.place, back, seed=talk.seed, person=approval.person)

    def on_erased(self, tx: Tx, approval: Approval) -> None:
        """What the staff wrote to the customer goes too. Its posts become the customer's, which are erased next."""
        for row in tx.find(TurnRow, conversation=approval.conversation):
            if row.origin.staff_of == approval.id:
                tx.delete(TurnRow, id=row.id)
        topics = (f"{FROM_STAFF}{approval.id}", f"{UNDER_CARD}{approval.id}")
        tx.update(OutboundMessage, {"topic": topics}, person=approval.person)
        answers = tx.find(AuditEntry, action="handoff.answered")
        tx.delete(AuditText, seq=tuple(entry.seq for entry in answers if entry.details["approval"] == approval.id))


class Question(RequestKind):
    """A seed's question to its requester. It lets nothing run. Its `note` is the option that they chose."""

    awaited = False
    holds_turn = True

    def approvers(self, tx: Tx, project: Project, approval: Approval) -> ApproverSet:
        here = (Address.parse(approval.request.address),)
        alone = Group.model_construct(channels=here, approvers=(approval.person,))
        return ApproverSet(project.people, alone, frozenset(alone.approvers), here, quorum=1, requesters=frozenset())

    def not_theirs(self, project: Project, approval: Approval) -> str:
        return self._say(project, approval, "question_not_yours")

    def deadlines(self, now: float, reviewers: Group) -> dict[str, float | None]:
        return {"expires_at": now + UNITS["d"], "due_at": now + UNITS["d"]}

    def card(self, project: Project, approval: Approval, approvers: ApproverSet) -> Card:
        is_open, address = approval.status == Status.PENDING, Address.parse(approval.request.address)
        answered = "question_chosen" if approval.note else "question_answered"
        status = "question_open" if is_open else answered if approval.status == Status.APPROVED else "question_closed"
        name = visible(project.people.name(approval.request.requester))
        addressee = Fact(name=self._say(project, approval, "label_for"), value=name)
        chosen = Fact(name=self._say(project, approval, "label_answer"), value=visible(approval.note or ""))
        alone = address.peer or address.account == CONSOLE
        return Card(
            purpose="question",
            title=self._say(project, approval, "question"),
            tone="neutral",
            summary=visible(str(approval.arguments.get("question", ""))),
            context=(*[addressee] * (not alone), *[chosen] * (status == "question_chosen")),
            status=self._say(project, approval, status),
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

    @staticmethod
    def _say(project: Project, approval: Approval, key: str) -> str:
        address = Address.parse(approval.request.address)
        return wording_at(project, address.account, place_of(address), approval.seed).say(key)


KINDS: dict[str, RequestKind] = {
    Kind.CALL: ToolCall(),
    Kind.REVIEW: Review(),
    Kind.TASK: TaskReview(),
    Kind.OUTCOME: UnknownOutcome(),
    Kind.ACCESS: Access(),
    Kind.POST: DraftPost(),
    Kind.SHARE: ToolShare(),
    Kind.DEFINITION: ChangedTools(),
    Kind.QUESTION: Question(),
    Kind.HANDOFF: HandOff(),
}


def kinds_where(test: Callable[[RequestKind], object]) -> tuple[str, ...]:
    """Their stored names, for a query."""
    return tuple(name for name, kind in KINDS.items() if test(kind))


def card_of(tx: Tx, project: Project, approval: Approval) -> Card:
    kind = KINDS[approval.kind]
    return kind.card(project, approval, kind.approvers(tx, project, approval))


def operators_card(tx: Tx, project: Project, approval: Approval) -> Card:
    """With the ids and the guard's exact reasons."""
    return card_of(tx, project, approval).model_copy(update={"details": cards.details(project, approval)})


def _edit_prompt(choice: Choice, label: str, current: str) -> Prompt:
    return Prompt("Edit", label, str(choice), current * (len(current) <= LONGEST_PREFILL))
