"""Opening, changing and closing an approval. Each change redraws its cards, in the same transaction."""

import hashlib
import json
from collections.abc import Mapping

from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.places import conversation_id
from gateway.core.tool.execution import Result, shorten
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals import repeats
from gateway.hitl.approvals.approvers import group
from gateway.hitl.approvals.kinds import KINDS
from gateway.runtime.outbox.messages import CARD_TOPIC, publish
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, OutboundMessage, Status
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue import turns
from gateway.storage.queue.leases import LostClaim

LONGEST_CAUSE = 400


def subject_of(
    seed: str, request: CallRequest, tool: str, arguments: Arguments, reviewers: str, rationale: Rationale
) -> str:
    """The same for identical calls of one conversation that the same people would decide, with the same account."""
    call = [seed, request.address, tool, arguments, reviewers, rationale.quorum, rationale.definition]
    call += [request.requester.id] * rationale.personal
    return hashlib.sha256(json.dumps(call, sort_keys=True).encode()).hexdigest()


def open_approval(
    tx: Tx,
    project: Project,
    kind: str,
    subject: str,
    seed: str,
    request: CallRequest,
    reviewers: str,
    about: Mapping[str, object],
    cards_of: Approval | None = None,
) -> Approval:
    """`about` is the row's other fields: its rationale, and any tool and arguments.

    With `cards_of`, it takes over that request's messages, where it would otherwise post new ones.
    """
    id, person = new_id(10), request.requester.id
    tx.insert(
        Approval,
        id=id,
        kind=kind,
        subject=subject,
        seed=seed,
        conversation=conversation_id(seed, request.address),
        person=person,
        request=request,
        reviewers=reviewers,
        created_at=tx.now,
        **deadlines(tx, project, kind, reviewers),
        **about,
    )
    if cards_of:
        tx.update(OutboundMessage, {"topic": f"{CARD_TOPIC}{cards_of.id}"}, topic=f"{CARD_TOPIC}{id}")
    approval = tx.one(Approval, id=id)
    note(tx, "approval.opened", approval, request.requester, arguments_of(approval), kind=kind, reviewers=reviewers)
    return _redraw(tx, project, approval)


def deadlines(tx: Tx, project: Project, kind: str, reviewers: str) -> dict[str, float | None]:
    return KINDS[kind].deadlines(tx.now, group(tx, project, reviewers))


def pending(tx: Tx, **where: object) -> list[Approval]:
    """The oldest first. Asked to sort them, SQLite would walk through every pending request in that order."""
    return sorted(tx.find(Approval, "", None, status=Status.PENDING, **where), key=lambda each: each.created_at)


def holding_turns(tx: Tx, **where: object) -> list[Approval]:
    """The pending requests that people's turns wait for, the oldest first."""
    return [approval for approval in pending(tx, **where) if KINDS[approval.kind].holds_turn]


def change(tx: Tx, project: Project, approval: Approval, **changes: object) -> Approval:
    if not tx.update(
        Approval, {"id": approval.id, "version": approval.version}, version=approval.version + 1, **changes
    ):
        raise LostClaim(approval.id)
    return _redraw(tx, project, tx.one(Approval, id=approval.id))


def close(
    tx: Tx, project: Project, approval: Approval, status: Status, by: Actor | None = None, **changes: object
) -> Approval:
    """Whatever the decision, the turns that waited for it go on."""
    closed = change(tx, project, approval, status=status, closed_by=by, due_at=None, **changes)
    words = PersonalText(by.id if by else closed.person, closed.note) if closed.note else None
    note(tx, f"approval.{status}", closed, by, words, approvers=[vote.real_id for vote in closed.votes])
    KINDS[closed.kind].on_closed(tx, project, closed)
    turns.resume(tx, approval.id)
    return closed


def warn_of_repeats(tx: Tx, project: Project, approval: Approval) -> Approval:
    """Update the warning on its card, and on those of identical calls. That voids nothing, so no version changes."""
    for card, warning in list(repeats.outdated(tx, project, approval)):
        tx.update(Approval, {"id": card.id}, rationale=card.rationale.model_copy(update={"repeats": warning}))
        warned = tx.one(Approval, id=card.id)
        show(tx, project, warned)
        approval = warned if card.id == approval.id else approval
    return approval


def _redraw(tx: Tx, project: Project, approval: Approval) -> Approval:
    if (warned := warn_of_repeats(tx, project, approval)) is approval:
        show(tx, project, approval)
    return warned


def show(tx: Tx, project: Project, approval: Approval) -> None:
    kind = KINDS[approval.kind]
    approvers = kind.approvers(tx, project, approval)
    card, to = kind.card(project, approval, approvers), approvers.channels if approval.status == Status.PENDING else ()
    mentions = approvers.mentions if kind.awaited else None
    publish(tx, f"{CARD_TOPIC}{approval.id}", card, to, seed=approval.seed, person=approval.person, mentions=mentions)


def ending_of(result: Result) -> dict[str, object]:
    """The fields of an approval that say how its call ended. A result that recalls people's words is not copied."""
    if result.ending != "failed" or result.speakers:
        return {"outcome": result.ending}
    return {"outcome": result.ending, "note": shorten(result.text.removeprefix("Error: "), LONGEST_CAUSE)}


def note(
    tx: Tx, action: str, approval: Approval, by: Actor | None, words: PersonalText | None = None, **more: object
) -> None:
    """An audit entry about an approval."""
    about = {"approval": approval.id, "revision": approval.revision, "tool": approval.tool}
    if by and by.by_operator:
        about["as"] = by.id
    record(tx, action, approval.seed, by.real_id if by else None, words, **about, **more)


def arguments_of(approval: Approval) -> PersonalText | None:
    text = json.dumps(approval.arguments, ensure_ascii=False)
    return PersonalText(approval.person, text) if approval.tool or approval.arguments else None
