"""An approval as a card. It is a function of the row, so every copy always says the same."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import JsonValue

from channels.content import Button, Card, Fact
from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.text import visible
from gateway.core.tool.execution import shorten
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.tables.approvals import OVERRUNNING

Tone = Literal["waiting", "good", "bad", "neutral"]
Wording = tuple[str, Tone | None]  # a status line's template. With no tone, it has its outcome's

LONGEST_QUOTE = 1000
_PLAIN_NAME = re.compile(r"[\w-]{1,64}")
_STYLES: dict[str, Literal["primary", "danger"]] = {Action.APPROVE: "primary", Action.DENY: "danger"}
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
STATUSES: dict[str, Wording] = {
    Status.PENDING: ("{progress}", "waiting"),
    Status.APPROVED: ("Approved by {voters}", "good"),
    Status.DENIED: ("Denied by {closer}", "bad"),
    Status.EXPIRED: ("Expired. Nothing ran.", "neutral"),
    Status.CANCELLED: ("Cancelled by {closer}", "neutral"),
}


def draw(
    project: Project,
    approval: Approval,
    approvers: ApproverSet,
    title: str,
    status: Wording,
    labels: Mapping[str, str],
    shows_address: bool,
) -> Card:
    seed = project.seeds[approval.seed].name if approval.seed in project.seeds else approval.seed
    (template, tone), (outcome, outcome_tone) = status, _OUTCOMES[approval.outcome]
    preview = approval.rationale.preview
    return Card(
        title=title.format(seed=seed, tool=approval.tool),
        tone=tone or outcome_tone,
        summary=visible(shorten(preview, LONGEST_QUOTE)) if preview else None,
        arguments=tuple(_argument(name, value) for name, value in approval.arguments.items()),
        context=tuple(_context(approval, project, shows_address)),
        status=template.format(
            progress=" · ".join(_progress(approval, approvers, project)),
            voters=_names(project, *approval.votes),
            closer=_names(project, approval.closed_by) if approval.closed_by else "the gateway",
            outcome=outcome,
        ),
        buttons=tuple(
            Button(label=label, value=str(Choice(key, approval.id, approval.revision)), style=_STYLES.get(key, "plain"))
            for key, label in labels.items()
        ),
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


def _context(approval: Approval, project: Project, shows_address: bool) -> Iterator[Fact]:
    request, rationale = approval.request, approval.rationale
    if rationale.repeats:
        yield Fact(name="Take care", value=rationale.repeats, quoted=False)
    yield Fact(name="Asked by", value=visible(project.people.label(request.requester)))
    if request.message:
        yield Fact(name="Their words", value=visible(shorten(request.message, LONGEST_QUOTE)))
    if shows_address:
        yield Fact(name="In", value=request.address, quoted=False, link=request.link)
    reasons = [*rationale.reasons, *["It may destroy data."] * rationale.destructive]
    yield Fact(name="Why", value=" ".join(reasons), quoted=False)
    if approval.editor:
        yield Fact(name="Edited by", value=visible(project.people.label(approval.editor)))
    if approval.note:
        yield Fact(name="Note", value=visible(shorten(approval.note, LONGEST_QUOTE)))
    yield Fact(name="Request", value=f"{approval.id}, from the seed {approval.seed}", quoted=False)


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
