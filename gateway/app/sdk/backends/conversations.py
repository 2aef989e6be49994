"""The transactions of a program's conversations. The program is their adapter, so it collects their posts itself."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from channels import content
from gateway.agent.loop.turn import Item, Turn
from gateway.app.sdk.calls.invoke import Outcome, said_so_far
from gateway.app.sdk.hitl_callback import request_of
from gateway.app.sdk.results import ToolCall
from gateway.config.project import Project
from gateway.core.addresses import PROGRAM, Address
from gateway.core.places import conversation_id, place_of
from gateway.core.tool.definition import File
from gateway.pipeline.turns.answers import WITHHELD
from gateway.pipeline.turns.user_input import BLOCKED
from gateway.security.guardrails.signed_output import SignedAgentOutput
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import (
    Approval,
    AuditEntry,
    AuditText,
    CallRow,
    Conversation,
    Delivery,
    OutboundMessage,
    Process,
    Status,
    TurnRow,
    TurnStatus,
)
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns
from gateway.storage.queue.leases import is_alive

NOTICES = {"input blocked": BLOCKED, "output blocked": WITHHELD, "empty answer": ""}


def accept(
    tx: Tx, turn: Turn, untrusted: bool, process: str, guardrails: tuple[str, ...] = (), model_function: bool = False
) -> None:
    """The turn is kept for this process while it lives, since no other has the program's tools and hooks."""
    asked = content.Asked(message=turn.id, user=turn.requester.user)
    origin = Origin(asked=asked, untrusted=untrusted, guardrails=guardrails, model_function=model_function)
    turns.enqueue(tx, _opened(tx, turn), turn, origin)
    tx.update(TurnRow, {"id": turn.id}, owner=process)
    person = turn.requester.id
    record(tx, "message", turn.seed, person, PersonalText(person, turn.request), turn=turn.id, address=turn.address)


def imprint(tx: Tx, turn: Turn) -> None:
    """Put a turn that took place elsewhere into the history."""
    accept(tx, turn, untrusted=False, process="")
    tx.update(TurnRow, {"id": turn.id}, status=TurnStatus.ENDED, owner=None)


def _opened(tx: Tx, turn: Turn) -> str:
    id, place = conversation_id(turn.seed, turn.address), place_of(Address.parse(turn.address))
    if not tx.update(Conversation, {"id": id}, last_sent_at=tx.now):
        times = {"first_sent_at": tx.now, "last_sent_at": tx.now}
        tx.insert(Conversation, id=id, seed=turn.seed, account=PROGRAM, place=place, **times)
    return id


def history(tx: Tx, conversation: str) -> Sequence[Item]:
    talk = tx.get(Conversation, id=conversation)
    rows = tx.find(TurnRow, "position", conversation=conversation, status=TurnStatus.ENDED)
    return [item for row in rows if talk and row.position > talk.cleared for item in row.turn.items]


def own_turn(tx: Tx, /, **where: str) -> Turn | None:
    found = (row.turn for row in tx.find(TurnRow, "position", None, **where))
    return next((turn for turn in found if turn.address.startswith(f"{PROGRAM}:")), None)


def keep_waiting_turns(tx: Tx, approval: str, process: str) -> None:
    """Those whose program has gone are this one's to resume."""
    for row in tx.find(TurnRow, waits_on=approval):
        if row.turn.address.startswith(f"{PROGRAM}:") and not is_alive(tx, row.owner):
            tx.update(TurnRow, {"id": row.id}, owner=process)


def with_work(tx: Tx, project: Project) -> list[str]:
    return tx.values(_of_programs(project, TurnRow.conversation, turns.RUNNABLE))


def orphans(tx: Tx, project: Project) -> list[str]:
    """The approvals that turns wait for which no live process keeps."""
    alive = select(Process.id).where(Process.expires_at > tx.now)
    unkept = col(TurnRow.owner).is_(None) | col(TurnRow.owner).not_in(alive)
    return tx.values(_of_programs(project, TurnRow.waits_on, [TurnStatus.WAITING]).where(unkept))


def _of_programs(project: Project, column: Any, statuses: Sequence[TurnStatus]) -> SelectOfScalar[str]:
    """Another program, with other seeds, may share the data."""
    ours = (col(Conversation.account) == PROGRAM) & col(Conversation.seed).in_(project.seeds)
    found: SelectOfScalar[str] = select(column).join(Conversation, col(Conversation.id) == TurnRow.conversation)
    return found.where(col(TurnRow.status).in_(statuses), ours).distinct()


def collect(tx: Tx, project: Project, id: str, process: str, max_steps: int, screened: bool) -> Outcome:
    """Where a turn stands. One that has neither ended nor waits was cut short by its caller."""
    row = tx.one(TurnRow, id=id)
    guarded = {
        call.id: ToolCall(call.tool, call.arguments, call.result.text, call.result.ending == "done")
        for call in tx.find(CallRow, turn=id)
        if call.result
    }
    outcome = Outcome(row.turn, "limit", said_so_far(row.turn, screened), guarded, _files(tx, row.turn))
    if row.status == TurnStatus.WAITING:
        keep_waiting_turns(tx, row.waits_on or "", process)
        pending = tuple(request_of(project, each) for each in tx.find(Approval, id=row.waits_on, status=Status.PENDING))
        text = " ".join(f"`{each.tool}` needs approval." for each in pending)
        return replace(outcome, finish_reason="waiting", text=text, approvals=pending)
    return _ended(tx, outcome, max_steps, screened) if row.status == TurnStatus.ENDED else outcome


def _ended(tx: Tx, outcome: Outcome, max_steps: int, screened: bool) -> Outcome:
    turn, entry = outcome.turn, _ending(tx, outcome.turn.id)
    if entry and entry.action == "answer":
        if not (words := tx.get(AuditText, seq=entry.seq)):
            return replace(outcome, text="", trouble="its text has been erased")
        signed = SignedAgentOutput.model_validate_json(words.text)
        return replace(outcome, finish_reason="stop", text=str(signed.content), signed=signed)
    why = str(entry.details.get("why", "stopped")) if entry else "cancelled"
    turn = turn.replace(items=turn.items[:-1])  # the notice in place of an answer
    if why in NOTICES:
        return replace(outcome, finish_reason="stop" if why == "empty answer" else "blocked", text=NOTICES[why])
    if turn.steps >= max_steps:
        return replace(outcome, finish_reason="tool-calls", text=said_so_far(turn, screened))
    return replace(outcome, text=said_so_far(turn, screened), trouble=why)


def _ending(tx: Tx, turn: str) -> AuditEntry | None:
    entries = tx.find(AuditEntry, "-seq", about=turn)
    return next((entry for entry in entries if entry.action in ("answer", "turn.failed", "turn.stopped")), None)


def _files(tx: Tx, turn: Turn) -> tuple[File, ...]:
    address = Address.parse(turn.address)
    due = tx.find(OutboundMessage, "id", status=Delivery.DUE, account=PROGRAM, chat=address.chat)
    ours = [post for post in due if (post.seed, post.place.thread) == (turn.seed, address.thread)]
    for post in ours:
        tx.update(OutboundMessage, {"id": post.id}, status=Delivery.SENT)
    files = (post.content for post in ours if isinstance(post.content, content.File))
    return tuple(File(file.name, file.data, file.mime) for file in files)
