"""Requests for something other than a call: to talk, to post, to share a tool or to use a changed one."""

from channels.content import Card, Fact
from channels.events import Prompt
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import Address
from gateway.core.places import place_of
from gateway.core.secrets import Secrets
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals import cards
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.kinds.base import RequestKind, edit_prompt
from gateway.hitl.approvals.kinds.calls import ToolCall
from gateway.runtime.outbox.files import notice
from gateway.runtime.outbox.messages import post
from gateway.storage.db.tables import (
    Admission,
    Approval,
    InboxEntry,
    Status,
)
from gateway.storage.db.transaction import Tx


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
        return edit_prompt(choice, "The new text of the post", str(approval.arguments["text"]))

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
