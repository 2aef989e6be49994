"""An approval as a card. It is a function of the row, so every copy always says the same."""

import json
from collections.abc import Iterator
from typing import Literal

import regex
from pydantic import JsonValue

from channels.content import Card, Fact
from gateway.approvals.buttons import buttons
from gateway.approvals.panel import Panel
from gateway.basics.people import Actor
from gateway.config.project import Project
from gateway.store.tables import Approval, Kind, Status
from gateway.tools.running import shorten

Tone = Literal["waiting", "good", "bad", "neutral"]

LONGEST_QUOTE = 1000
_INVISIBLE = regex.compile(
    r"(?![ \n\t]|(?<=\p{Extended_Pictographic})\uFE0F)[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]"
)
_TITLES = {
    Kind.CALL: "{seed} asks to run {tool}",
    Kind.REVIEW: "{seed} ran {tool}",
    Kind.OUTCOME: "Did {tool} run?",
    Kind.ACCESS: "Someone asks to talk to {seed}",
}
_OUTCOMES: dict[str | None, tuple[str, Tone]] = {
    None: ("Queued", "waiting"),
    "running": ("Running", "waiting"),
    "done": ("Done", "good"),
    "failed": ("Failed", "bad"),
    "unknown": ("Outcome unknown", "bad"),
}


def visible(text: str) -> str:
    """Characters that would hide, join or reorder others are spelt out."""
    return _INVISIBLE.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)


def card_of(approval: Approval, panel: Panel, project: Project) -> Card:
    seed = project.seeds[approval.seed].name if approval.seed in project.seeds else approval.seed
    status, tone = _status(approval, panel, project)
    preview = approval.grounds.preview
    return Card(
        title=_TITLES[Kind(approval.kind)].format(seed=seed, tool=approval.tool),
        tone=tone,
        summary=visible(shorten(preview, LONGEST_QUOTE)) if preview else None,
        arguments=tuple(Fact(name=name, value=_shown(value)) for name, value in approval.arguments.items()),
        context=tuple(_context(approval, project)),
        status=status,
        buttons=buttons(approval, panel),
    )


def _shown(value: JsonValue) -> str:
    """Text is shown bare, unless that would hide its edges."""
    if isinstance(value, str) and value and value == value.strip():
        return visible(value)
    return visible(json.dumps(value, ensure_ascii=False))


def _context(approval: Approval, project: Project) -> Iterator[Fact]:
    request, grounds = approval.request, approval.grounds
    yield Fact(name="Asked by", value=visible(project.people.label(request.requester)))
    if request.message:
        yield Fact(name="Their words", value=visible(shorten(request.message, LONGEST_QUOTE)))
    yield Fact(name="In", value=request.address, quoted=False, link=request.link)
    reasons = [*grounds.reasons, *["It may destroy data."] * grounds.destructive]
    yield Fact(name="Why", value=" ".join(reasons), quoted=False)
    if approval.editor:
        yield Fact(name="Edited by", value=visible(project.people.label(approval.editor)))
    if approval.note:
        yield Fact(name="Note", value=visible(shorten(approval.note, LONGEST_QUOTE)))
    yield Fact(name="Request", value=f"{approval.id}, from the seed {approval.seed}", quoted=False)


def _status(approval: Approval, panel: Panel, project: Project) -> tuple[str, Tone]:
    voters, closer = _names(project, *approval.votes), _names(project, *filter(None, [approval.closed_by]))
    outcome, tone = _OUTCOMES[approval.outcome]
    match Status(approval.status), Kind(approval.kind):
        case Status.PENDING, Kind.OUTCOME:
            return "Outcome unknown. Until someone settles this, the tool needs approval there.", "bad"
        case Status.PENDING, Kind.REVIEW:
            return f"{outcome}. Please look it over.", "neutral"
        case Status.PENDING, _:
            return " · ".join(_progress(approval, panel, project)), "waiting"
        case Status.APPROVED, Kind.CALL:
            return f"Approved by {voters} · {outcome}", tone
        case Status.APPROVED, kind:
            word = {Kind.ACCESS: "Approved by", Kind.REVIEW: "Looks fine to", Kind.OUTCOME: "It ran, says"}[kind]
            return f"{word} {voters}", "good"
        case Status.DENIED, Kind.REVIEW:
            return f"Flagged by {closer}. The tool needs approval until the flag is cleared.", "bad"
        case Status.DENIED, Kind.OUTCOME:
            return f"It did not run, says {closer}", "neutral"
        case Status.DENIED, _:
            return f"Denied by {closer}", "bad"
        case Status.EXPIRED, Kind.REVIEW:
            return f"{outcome}. Expired without a review.", "neutral"
        case Status.EXPIRED, _:
            return "Expired. Nothing ran.", "neutral"
    return f"Cancelled by {closer}" if closer else "Cancelled", "neutral"


def _progress(approval: Approval, panel: Panel, project: Project) -> Iterator[str]:
    votes = panel.counted(approval.votes)
    groups = " or ".join(filter(None, (approval.reviewers, approval.escalated_to)))
    yield f"Waiting for {groups}"
    yield f"{len(votes)} of {panel.quorum} votes" + (f" ({_names(project, *votes)})" if votes else "")
    if approval.expires_at:
        yield f"Expires {project.local_time(approval.expires_at):%a %d %b %H:%M %Z}"


def _names(project: Project, *actors: Actor) -> str:
    return ", ".join(visible(project.people.label(actor)) for actor in actors)
