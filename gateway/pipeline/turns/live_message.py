"""A turn's live message: its steps, what it is doing now, and Stop or Continue.

It is a function of the turn's rows, so it is right again after a crash. Like a recap, it names tools and endings only.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from channels.content import Button, Card, Fact
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import CONSOLE
from gateway.core.notices import Wording
from gateway.core.places import has_chat
from gateway.core.text import visible
from gateway.hitl.approvals.cards import Tone, deciders
from gateway.hitl.approvals.kinds import KINDS
from gateway.runtime.outbox import messages
from gateway.storage.db.tables import Approval, CallRow, Conversation, OutboundMessage, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import recap
from gateway.storage.queue.turns import Claim

BUTTON = "turn:"
"""A button's value is this, `stop` or `continue`, a colon, and the turn's id."""


def show(tx: Tx, project: Project, claim: Claim) -> None:
    """Post it, or bring it up to date. A new one takes the place of any draft, so that the answer comes after it."""
    row, talk = claim.row, claim.conversation
    if row.origin.run or not has_chat(talk.account):
        return
    if not tx.get(OutboundMessage, topic=_topic(row.id)):
        tx.update(OutboundMessage, {"topic": claim.reply_topic, "draft": True}, topic=_topic(row.id))
    if not messages.revise(tx, _topic(row.id), content := card(tx, project, row.id)):
        about = {"topic": _topic(row.id), "seed": talk.seed, "person": row.person}
        messages.post(tx, talk.account, talk.place, content, **about, asked_at=row.created_at)


def update(tx: Tx, project: Project, turn: str) -> None:
    """Bring it up to date, if the turn has one."""
    if tx.get(OutboundMessage, topic=_topic(turn)):
        messages.revise(tx, _topic(turn), card(tx, project, turn))


def can_continue(row: TurnRow) -> bool:
    return row.outcome is not None and row.outcome.status == "step limit" and not row.outcome.continued


def card(tx: Tx, project: Project, turn: str) -> Card:
    row = tx.one(TurnRow, id=turn)
    talk, calls = tx.one(Conversation, id=row.conversation), recap.calls_of(tx, turn)
    wording = wording_at(project, talk.account, talk.place, talk.seed)
    request = tx.get(Approval, id=row.waits_on) if row.waits_on else None
    state, tone = _state(row, request)
    facts = list(_steps(tx, wording, calls))
    if not (talk.place.peer or talk.place.thread or talk.account == CONSOLE):  # others' work may be shown beside it
        facts.insert(0, Fact(name=wording.say("label_for"), value=visible(project.people.name(row.turn.requester))))
    if request and not KINDS[request.kind].for_requester:
        repeats = request.rationale.repeats
        status = recap.sentences(
            wording.say("needs_approval", tool=request.tool, reviewers=deciders(request, project)),
            wording.say("repeat", warning=repeats) if repeats else "",
        )
    elif running := [call.tool for call in calls if call.started_at and not call.result and not request]:
        status = wording.say("live_running", tools=recap.listed(running))
    else:
        status = wording.say("live_steps", count=sum(bool(call.started_at and call.result) for call in calls))
    return Card(
        purpose="progress",
        title=wording.say(f"live_{state}"),
        tone=tone,
        context=tuple(facts),
        status=status,
        buttons=tuple(_buttons(wording, row)),
        unfinished=state == "working",
    )


def _topic(turn: str) -> str:
    return f"live:{turn}"


def _state(row: TurnRow, request: Approval | None) -> tuple[str, Tone]:
    if row.status != TurnStatus.ENDED:
        if row.stopping:
            return "stopping", "neutral"
        return ("asking" if KINDS[request.kind].for_requester else "waiting") if request else "working", "waiting"
    match row.outcome and row.outcome.status:
        case "answered":
            return "done", "good"
        case "stopped":
            return "stopped", "neutral"
        case "step limit":
            return "step_limit", "neutral"
    return "ended", "neutral"


def _steps(tx: Tx, wording: Wording, calls: Sequence[CallRow]) -> Iterator[Fact]:
    """A line for each ending, so that it stays short however long the task is."""
    tools = defaultdict(list)
    for call in calls:
        if call.result and not wording.public:
            may_have_run = call.result.ending == "unknown"  # after a restore, even if it was never started
            ending = recap.ending_of(tx, call) or ("unknown" if may_have_run else "not_run")
            tools[ending if ending in ("done", "failed", "not_run") else "unfinished"].append(call.tool)
    for ending, names in tools.items():
        yield Fact(name=wording.say(f"label_{ending}"), value=recap.listed(names), quoted=False)


def _buttons(wording: Wording, row: TurnRow) -> Iterator[Button]:
    def button(action: str, style: Literal["primary", "plain"]) -> Button:
        return Button(label=wording.say(f"button_{action}"), value=f"{BUTTON}{action}:{row.id}", style=style)

    if row.status != TurnStatus.ENDED and not row.stopping:
        yield button("stop", "plain")
    if can_continue(row):
        yield button("continue", "primary")
