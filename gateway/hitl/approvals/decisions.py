"""What a reviewer's choice does. Buttons, the console and the command line all come here."""

from collections.abc import Mapping
from dataclasses import dataclass

from channels.events import Notice, Prompt, Response
from channels.markdown.literal import escape
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.secrets import Secrets
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals import records
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.hitl.approvals.deadlines import bring_up_to_date
from gateway.hitl.approvals.edits import Proposal
from gateway.hitl.approvals.kinds import KINDS
from gateway.hitl.approvals.verdicts import judge, rationale_of
from gateway.security.guard.rules import Tier
from gateway.storage.audit.chain import record
from gateway.storage.db.store import Store
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.transaction import Tx

NOT_OPEN = "That choice is not open for this request."


@dataclass(frozen=True)
class Refusal:
    """A decision that was not accepted. Nothing changed. `why` is plain text, for whoever tried."""

    why: str


async def respond(
    store: Store, project: Project, secrets: Secrets, actor: Actor, value: str, text: str | None
) -> Response:
    """To a click, or to the `text` typed after one. A choice that counts gets no answer: the card itself changes."""
    choice = Choice.parse(value) or Choice(Action.APPROVE, "")
    outcome = await store.write(_click, project, actor, choice, text)
    if isinstance(outcome, Prompt):
        return outcome
    if not isinstance(outcome, Refusal) and choice.action == Action.EDIT and text is not None:
        try:
            now = await store.read(lambda tx: tx.now)
            edit = await KINDS[outcome.kind].read_edit(project, outcome, text, secrets, now)
        except BadArguments as error:
            return Notice(escape(f"Nothing was changed: {error}"))
        if isinstance(outcome := await store.write(decide, project, actor, choice, edit=edit), Refusal):
            return Notice(escape(outcome.why), in_public="That edit is not allowed.")  # its reasons are on no card
    return Notice(escape(outcome.why)) if isinstance(outcome, Refusal) else None


def _click(tx: Tx, project: Project, actor: Actor, choice: Choice, text: str | None) -> Approval | Refusal | Prompt:
    """An edit is only checked here, since reading it runs the tool author's code."""
    if isinstance(approval := _check(tx, project, actor, choice), Refusal):
        return approval
    if not (prompt := KINDS[approval.kind].prompt(approval, choice)):
        return _vote(tx, project, approval, actor, choice.action, None)
    if text is None or choice.action == Action.EDIT:
        return prompt if text is None else approval
    return _vote(tx, project, approval, actor, choice.action, text.strip())


def decide(
    tx: Tx,
    project: Project,
    actor: Actor,
    choice: Choice,
    note: str | None = None,
    edit: Proposal | Arguments | None = None,
) -> Approval | Refusal:
    """Send back comes with a `note`, and Edit with a call or new arguments. Returns the approval as it then is."""
    if isinstance(approval := _check(tx, project, actor, choice), Refusal):
        return approval
    if edit is None:
        return _vote(tx, project, approval, actor, choice.action, note)
    changes = _guarded(tx, project, approval, edit) if isinstance(edit, Proposal) else {"arguments": edit}
    if isinstance(changes, str):
        return _refuse(tx, approval, actor, choice, f"That edit is not allowed. {changes}")
    voided = {"revision": approval.revision + 1, "votes": (), "requesters": (*approval.requesters, actor)}
    edited = records.change(tx, project, approval, editor=actor, **voided, **changes)
    records.note(tx, "approval.edited", edited, actor, records.arguments_of(edited))
    return edited


def _check(tx: Tx, project: Project, actor: Actor, choice: Choice) -> Approval | Refusal:
    """The approval, if this person may make this choice now. Any other attempt goes on record."""
    if not (approval := bring_up_to_date(tx, project, choice.approval)):
        record(tx, "vote.refused", None, actor.real_id, why="no such request")
        return Refusal("There is no such request.")
    why = _objection(tx, project, approval, actor, choice)
    return _refuse(tx, approval, actor, choice, why) if why else approval


def _refuse(tx: Tx, approval: Approval, actor: Actor, choice: Choice, why: str) -> Refusal:
    records.note(tx, "vote.refused", approval, actor, choice=choice.action, why=why)
    return Refusal(why)


def _objection(tx: Tx, project: Project, approval: Approval, actor: Actor, choice: Choice) -> str | None:
    kind = KINDS[approval.kind]
    if not (approvers := kind.approvers(tx, project, approval)).includes(actor):
        return kind.not_theirs(project, approval)
    if approval.status != Status.PENDING:
        return "This request has expired." if approval.status == Status.EXPIRED else "This request is already decided."
    if choice.revision not in (None, approval.revision):
        return "This request has been edited. Please look at the card again."
    if (offered := kind.buttons(project, approval, approvers)) and choice.action not in offered:
        return NOT_OPEN
    return kind.objection(approval, approvers, actor, choice.action) or (None if offered else NOT_OPEN)


def _vote(tx: Tx, project: Project, approval: Approval, actor: Actor, action: str, note: str | None) -> Approval:
    kind = KINDS[approval.kind]
    records.note(tx, "vote", approval, actor, choice=action, person=project.people.key(actor.real_id))
    status, changes, events = kind.decide(tx, approval, kind.approvers(tx, project, approval), actor, action)
    for event, details in events.items():
        records.note(tx, event, approval, actor, None, **details)
    if status is Status.PENDING:
        return records.change(tx, project, approval, **changes)
    kept = note if note and status is Status.DENIED else None
    return records.close(tx, project, approval, status, actor, **{"note": kept, **changes})


def _guarded(tx: Tx, project: Project, approval: Approval, call: Proposal) -> Mapping[str, object] | str:
    """What an edit changes, or why the guard refuses it. It never runs a call, however harmless it makes it."""
    verdict = judge(tx, project, approval.seed, call.tool, call.arguments, approval.request)
    if verdict.tier is Tier.DENY:
        return " ".join(verdict.plain)
    rationale = rationale_of(verdict, call.tool, call.preview)
    reviewers = verdict.reviewers if verdict.tier is Tier.APPROVE else approval.reviewers
    subject = records.subject_of(approval.seed, approval.request, call.tool.name, call.arguments, reviewers, rationale)
    changes: dict[str, object] = {"subject": subject, "arguments": call.arguments, "rationale": rationale}
    if reviewers != approval.reviewers:  # another group gets its own time to answer
        changes |= {"reviewers": reviewers, "escalated_to": None}
        changes |= records.deadlines(tx, project, approval.kind, reviewers)
    return changes
