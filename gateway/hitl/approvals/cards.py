"""An approval as a card. It is a function of the row, so every copy always says the same."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from pydantic import JsonValue

from channels.content import Card, Fact
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.text import visible
from gateway.core.tool.execution import shorten
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import buttons
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.tables.approvals import OVERRUNNING

Tone = Literal["waiting", "good", "bad", "neutral"]

LONGEST_QUOTE = 1000
_PLAIN_NAME = re.compile(r"[\w-]{1,64}")
_TITLES = {
    Kind.CALL: "{seed} asks to run {tool}",
    Kind.REVIEW: "{seed} ran {tool}",
    Kind.OUTCOME: "Did {tool} run?",
    Kind.ACCESS: "Someone asks to talk to {seed}",
    Kind.POST: "{seed} asks to post",
    Kind.SHARE: "May {seed} share {tool} with all seeds?",
    Kind.DEFINITION: "May {seed} use the changed tools of {tool}?",
}
_OUTCOMES: dict[str | None, tuple[str, Tone]] = {
    None: ("Queued", "waiting"),
    "running": ("Running", "waiting"),
    OVERRUNNING: ("Timed out, and still running", "waiting"),
    "done": ("Done", "good"),
    "failed": ("Failed", "bad"),
    "unknown": ("Outcome unknown", "bad"),
    "posted": ("Posted", "good"),
    "withheld": ("Not posted", "bad"),
    "returned": ("Sent back", "neutral"),
}
_STATUSES: dict[tuple[Status, Kind | None], tuple[str, Tone | None]] = {
    (Status.PENDING, None): ("{progress}", "waiting"),
    (Status.PENDING, Kind.REVIEW): ("{outcome}. Please look it over.", "neutral"),
    (Status.PENDING, Kind.OUTCOME): ("Outcome unknown. Until this is settled, the tool needs approval there.", "bad"),
    (Status.APPROVED, None): ("Approved by {voters}", "good"),
    (Status.APPROVED, Kind.CALL): ("Approved by {voters} · {outcome}", None),
    (Status.APPROVED, Kind.POST): ("Approved by {voters} · {outcome}", None),
    (Status.APPROVED, Kind.REVIEW): ("Looks fine to {voters}", "good"),
    (Status.APPROVED, Kind.OUTCOME): ("It ran, says {voters}", "good"),
    (Status.DENIED, None): ("Denied by {closer}", "bad"),
    (Status.DENIED, Kind.REVIEW): ("Flagged by {closer}. The tool needs approval until the flag is cleared.", "bad"),
    (Status.DENIED, Kind.OUTCOME): ("It did not run, says {closer}", "neutral"),
    (Status.DENIED, Kind.DEFINITION): ("Denied by {closer}. These tools stay held back.", "bad"),
    (Status.EXPIRED, None): ("Expired. Nothing ran.", "neutral"),
    (Status.EXPIRED, Kind.REVIEW): ("{outcome}. Expired without a review.", "neutral"),
    (Status.EXPIRED, Kind.POST): ("Expired. Nothing was posted.", "neutral"),
    (Status.EXPIRED, Kind.SHARE): ("Expired. Nothing was shared.", "neutral"),
    (Status.CANCELLED, None): ("Cancelled by {closer}", "neutral"),
}
_OF_LATE_CALL: dict[str | None, tuple[str, Tone]] = {
    OVERRUNNING: ("It is still running, so it cannot be settled or repeated. Its end will show here.", "waiting"),
    "done": ("It ran, and finished late. Its result is in the note.", "good"),
    "failed": ("It ran, and failed late. Its error is in the note.", "bad"),
}


def card_of(approval: Approval, approver_set: ApproverSet, project: Project) -> Card:
    seed = project.seeds[approval.seed].name if approval.seed in project.seeds else approval.seed
    status, tone = _status(approval, approver_set, project)
    preview = approval.rationale.preview
    return Card(
        title=_TITLES[Kind(approval.kind)].format(seed=seed, tool=approval.tool),
        tone=tone,
        summary=visible(shorten(preview, LONGEST_QUOTE)) if preview else None,
        arguments=tuple(_argument(name, value) for name, value in approval.arguments.items()),
        context=tuple(_context(approval, project)),
        status=status,
        buttons=buttons(approval, approver_set, project),
    )


def _argument(name: str, value: JsonValue) -> Fact:
    """An open schema lets the model make up a name, which could pass for a line of the card or be a link."""
    if _PLAIN_NAME.fullmatch(name) and visible(name) == name:
        return Fact(name=name, value=_shown(value))
    return Fact(name="Argument", value=_shown({name: value}))


def _shown(value: JsonValue) -> str:
    """Text is shown bare, unless that would hide its edges."""
    if isinstance(value, str) and value and value == value.strip():
        return visible(value)
    return visible(json.dumps(value, ensure_ascii=False))


def _context(approval: Approval, project: Project) -> Iterator[Fact]:
    request, rationale = approval.request, approval.rationale
    if rationale.repeats:
        yield Fact(name="Take care", value=rationale.repeats, quoted=False)
    yield Fact(name="Asked by", value=visible(project.people.label(request.requester)))
    if request.message:
        yield Fact(name="Their words", value=visible(shorten(request.message, LONGEST_QUOTE)))
    if approval.kind not in (Kind.POST, Kind.DEFINITION):  # a draft names its destinations, and a server has no chat
        yield Fact(name="In", value=request.address, quoted=False, link=request.link)
    reasons = [*rationale.reasons, *["It may destroy data."] * rationale.destructive]
    yield Fact(name="Why", value=" ".join(reasons), quoted=False)
    if approval.editor:
        yield Fact(name="Edited by", value=visible(project.people.label(approval.editor)))
    if approval.note:
        yield Fact(name="Note", value=visible(shorten(approval.note, LONGEST_QUOTE)))
    yield Fact(name="Request", value=f"{approval.id}, from the seed {approval.seed}", quoted=False)


def _status(approval: Approval, approver_set: ApproverSet, project: Project) -> tuple[str, Tone]:
    if approval.kind == Kind.OUTCOME and approval.outcome in _OF_LATE_CALL:
        return _OF_LATE_CALL[approval.outcome]
    status = Status(approval.status)
    template, tone = _STATUSES.get((status, Kind(approval.kind))) or _STATUSES[status, None]
    outcome, outcome_tone = _OUTCOMES[approval.outcome]
    if approval.outcome == "returned":
        template, tone = "{outcome} by {closer}", None
    text = template.format(
        progress=" · ".join(_progress(approval, approver_set, project)),
        voters=_names(project, *approval.votes),
        closer=_names(project, approval.closed_by) if approval.closed_by else "the gateway",
        outcome=outcome,
    )
    return text, tone or outcome_tone


def _progress(approval: Approval, approver_set: ApproverSet, project: Project) -> Iterator[str]:
    votes = approver_set.counted(approval.votes)
    yield f"Waiting for {deciders(approval, project)}"
    yield f"{len(votes)} of {approver_set.quorum} votes" + (f" ({_names(project, *votes)})" if votes else "")
    if approval.expires_at:
        yield f"Expires {project.local_time(approval.expires_at):%a %d %b %H:%M %Z}"


def deciders(approval: Approval, project: Project) -> str:
    groups = filter(None, (approval.reviewers, approval.escalated_to))
    return " or ".join(groups) if project.settings.reviewers else "the owner"


def _names(project: Project, *actors: Actor) -> str:
    return ", ".join(visible(project.people.label(actor)) for actor in actors)
