"""An approval as a card. It is a function of the row, so every copy always says the same."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

from channels.content import Button, Card, Fact
from gateway.config.project import Project
from gateway.config.sandbox import runs_unsandboxed
from gateway.core.addresses import CONSOLE, KEY, PROGRAM, Address
from gateway.core.people import Actor
from gateway.core.text import visible
from gateway.core.tool.execution import shorten
from gateway.hitl.approvals import arguments
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.buttons import Action, Choice
from gateway.storage.db.documents import CallRequest
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.tables.approvals import OVERRUNNING, RETURNED

Tone = Literal["waiting", "good", "bad", "neutral"]
Wording = tuple[str, Tone | None]  # a status line's template. With no tone, it has its outcome's

LONGEST_QUOTE = 1000
_PROVENANCE = {
    "typed": "typed by the requester",
    "outside": "⚠️ appears only in outside content",
    "other": "not typed by the requester",
}
_PARTLY_OUTSIDE = "⚠️ some or all of it appears only in outside content"
_NO_SANDBOX = "There is no sandbox, so this can reach everything that the gateway can, including its secrets."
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
    RETURNED: ("Sent back", "neutral"),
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
    asking_text: Collection[str],
    shows_address: bool,
) -> Card:
    seed = project.seeds[approval.seed].name if approval.seed in project.seeds else approval.seed
    (template, tone), (outcome, outcome_tone) = status, _OUTCOMES[approval.outcome]
    preview = approval.rationale.preview
    return Card(
        title=title.format(seed=seed, tool=approval.tool),
        tone=tone or outcome_tone,
        summary=visible(shorten(preview, LONGEST_QUOTE)) if preview else None,
        arguments=tuple(arguments.facts(approval.arguments, _remarks(approval))),
        context=tuple(_context(approval, project, shows_address)),
        status=template.format(
            progress=" · ".join(_progress(approval, approvers, project)),
            voters=_names(project, *approval.votes),
            closer=_names(project, approval.closed_by) if approval.closed_by else "the gateway",
            outcome=outcome,
        ),
        buttons=tuple(
            Button(
                label=label,
                value=str(Choice(key, approval.id, approval.revision)),
                style=_STYLES.get(key, "plain"),
                asks_text=key in asking_text,
            )
            for key, label in labels.items()
        ),
    )


def handoff_facts(project: Project, approval: Approval) -> Iterator[Fact]:
    request = approval.request
    yield _person("Customer", project, request.requester)
    yield _place(request)
    if request.message:
        yield _quote("Transcript", request.message)
    if approval.note:
        yield _quote("Note", approval.note)
    yield Fact(name="Request", value=approval.id, quoted=False)


def details(project: Project, approval: Approval) -> tuple[Fact, ...]:
    """What a card leaves out, for the operator."""
    request, rationale = approval.request, approval.rationale
    return (
        Fact(name="Seed", value=approval.seed),
        Fact(name="Requester", value=visible(project.people.label(request.requester))),
        Fact(name="Address", value=request.address),
        *(Fact(name="Guard", value=reason, quoted=False) for reason in rationale.reasons if rationale.plain),
    )


def place_name(request: CallRequest, written: str) -> str | None:
    """None for a room whose name is not known."""
    address = Address.parse(written)
    if address.account in (CONSOLE, PROGRAM, KEY):
        return "the console" if address.account == CONSOLE else "a program"
    name = "a direct message" if address.peer else request.rooms.get(written)
    return None if name is None else f"{visible(name) or 'a private room'} on {_platform(written)}"


def _platform(address: str) -> str:
    return Address.parse(address).account.capitalize()


def _remarks(approval: Approval) -> dict[str, str]:
    """An argument that a reviewer has changed has lost its provenance."""
    request, remarks = approval.request, {}
    for each in request.provenance:
        if approval.arguments.get(each.argument) == each.value:
            partly = each.source == "outside" and isinstance(each.value, dict | list)
            remarks[each.argument] = _PARTLY_OUTSIDE if partly else _PROVENANCE[each.source]
    return remarks


def _destinations(approval: Approval) -> Iterator[Fact]:
    """The name of a room that an argument gives by its address."""
    for value in approval.arguments.values() if approval.tool else ():
        if isinstance(value, str) and value in approval.request.rooms and (name := place_name(approval.request, value)):
            yield Fact(name="Goes to", value=name)


def _context(approval: Approval, project: Project, shows_address: bool) -> Iterator[Fact]:
    request, rationale = approval.request, approval.rationale
    if rationale.repeats:
        yield Fact(name="Take care", value=rationale.repeats, quoted=False)
    if approval.tool and approval.status == Status.PENDING and runs_unsandboxed(project, approval.tool):
        yield Fact(name="Take care", value=_NO_SANDBOX, quoted=False)
    yield from _destinations(approval)
    yield _person("Asked by", project, request.requester)
    if shows_address:
        yield _place(request)
    yield from (_quote("Earlier message", message) for message in request.earlier)
    if request.message:
        yield _quote("Their message" if _is_person(request.requester) else "Its task", request.message)
    yield from (_quote("Written since", message) for message in request.since)
    reasons = [*(rationale.plain or rationale.reasons), *["It may destroy data."] * rationale.destructive]
    yield Fact(name="Why", value=" ".join(reasons), quoted=False)
    yield from (_quote("Outside content", source) for source in request.sources)
    if approval.editor:
        yield _person("Edited by", project, approval.editor)
    if approval.note:
        yield _quote("Why it failed" if approval.outcome == "failed" else "Note", approval.note)
    yield Fact(name="Request", value=approval.id, quoted=False)


def _place(request: CallRequest) -> Fact:
    place = place_name(request, request.address) or f"a room on {_platform(request.address)}"
    # Whoever named the room could have made its name an address, which only a link or quoting keeps inert.
    quoted = bool(request.rooms.get(request.address)) and not request.link
    return Fact(name="In", value=place, quoted=quoted, link=request.link)


def _quote(name: str, text: str) -> Fact:
    return Fact(name=name, value=visible(shorten(text, LONGEST_QUOTE)))


def _person(name: str, project: Project, actor: Actor) -> Fact:
    """Anyone can choose a display name, so one is never passed off as a name from `people`."""
    remark = None
    if _is_person(actor) and actor.account not in (CONSOLE, PROGRAM) and actor.id not in project.people:
        namesake = next((each for each in project.settings.people if each.casefold() == actor.name.casefold()), None)
        remark = f"display name: this is not the account on record for {namesake}" if namesake else "display name"
    return Fact(name=name, value=_names(project, actor), remark=remark)


def _is_person(actor: Actor) -> bool:
    return ":user:" in actor.id or actor.account == PROGRAM


def _progress(approval: Approval, approver_set: ApproverSet, project: Project) -> Iterator[str]:
    votes = approver_set.counted(approval.votes)
    yield f"Waiting for {deciders(approval, project)}"
    yield f"{len(votes)} of {approver_set.quorum} votes" + (f" ({_names(project, *votes)})" if votes else "")
    if approval.expires_at:
        yield f"Expires {project.local_time(approval.expires_at):%a %d %b %H:%M %Z}"


def deciders(approval: Approval, project: Project) -> str:
    groups, names = project.settings.reviewers, filter(None, (approval.reviewers, approval.escalated_to))

    def called(name: str) -> str:
        if name not in groups or groups[name].people:
            return name
        return "the person who asked" if approval.request.in_person else "the operator"

    return " or ".join(map(called, names)) if groups else "the owner"


def _names(project: Project, *actors: Actor) -> str:
    return ", ".join(visible(project.people.name(actor)) for actor in actors)
