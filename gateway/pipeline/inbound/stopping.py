"""The ways to stop. Each returns its answer, in Markdown. None takes back what reviewers have approved."""

import re
from collections.abc import Sequence

from channels.markdown.literal import escape
from gateway.config.project import Project
from gateway.config.wording import wording_at
from gateway.core.addresses import Address
from gateway.core.notices import Wording
from gateway.core.people import Actor
from gateway.hitl.approvals import records
from gateway.pipeline.inbound.routing import Route
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Approval, CallRow, Conversation, Kind, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import recap, turns

_STOP = re.compile(r"\W*(please\W+)?stop(\W+please)?\W*", re.IGNORECASE)


def says_stop(text: str) -> bool:
    return _STOP.fullmatch(text) is not None


def has_open_turn(tx: Tx, conversation: str, actor: Actor) -> bool:
    return bool(turns.open_of(tx, conversation, actor.id))


def stop_running_turn(tx: Tx, project: Project, conversation: str, actor: Actor) -> str:
    """The console's Stop button. Their queued messages and waiting requests stay as they are."""
    running = [row for row in turns.next_turns(tx, conversation)[:1] if row.person == actor.id]
    talk = tx.get(Conversation, id=conversation)
    wording = wording_at(project, talk.account, talk.place, talk.seed) if talk else Wording(project.settings.wording)
    return _stop(tx, running, wording) if running else wording.say("nothing_running")


def stop_turn(tx: Tx, project: Project, row: TurnRow, actor: Actor) -> str:
    """The button on a live message: that turn, and a request of theirs that it waits for."""
    talk = tx.one(Conversation, id=row.conversation)
    for approval in records.holding_turns(tx, id=row.waits_on, person=actor.id):
        records.close(tx, project, approval, Status.CANCELLED, actor)
    return _stop(tx, [tx.one(TurnRow, id=row.id)], wording_at(project, talk.account, talk.place, talk.seed))


def stop_everything(tx: Tx, project: Project, here: Route, actor: Actor) -> str:
    """`/stop`: their turns in this conversation, and their requests that nobody has decided."""
    wording = wording_at(project, here.address.account, here.place)
    if not has_open_turn(tx, here.conversation, actor):
        elsewhere = wording.say("stop_in_thread")
        return recap.sentences(wording.say("nothing_running"), elsewhere * _runs_in_a_thread(tx, here.address, actor))
    record(tx, "conversation.stopped", here.seed.id, actor.id, address=str(here.address))
    for approval in records.holding_turns(tx, conversation=here.conversation, person=actor.id):
        records.close(tx, project, approval, Status.CANCELLED, actor)
    return _stop(tx, turns.open_of(tx, here.conversation, actor.id), wording)


def _runs_in_a_thread(tx: Tx, here: Address, actor: Actor) -> bool:
    theirs = (Address.parse(row.turn.address) for row in tx.find(TurnRow, status=turns.OPEN, person=actor.id))
    return any(each.thread and (each.account, each.chat) == (here.account, here.chat) for each in theirs)


def _stop(tx: Tx, rows: Sequence[TurnRow], wording: Wording) -> str:
    calls = recap.calls_of(tx, *(row.id for row in rows))
    approved = _still_to_run(tx, calls, Status.APPROVED)
    spared = {call.turn for call in approved}
    stopped = [row for row in rows if row.id not in spared]
    for row in stopped:
        turns.ask_to_stop(tx, row)
    unread = sum(row.status != TurnStatus.RUNNING and not row.turn.items for row in stopped)
    shared = _tools(_still_to_run(tx, [call for call in calls if call.turn not in spared], Status.PENDING))
    told = recap.sentences(
        wording.say("stopped" if stopped else "nothing_stopped"),
        recap.what_was_cancelled(tx, calls, wording),
        wording.say("not_answered", count=unread) if unread else "",
        recap.what_ran(tx, calls, wording),
        wording.say("goes_ahead", calls=_tools(approved)) if approved else "",
        wording.say("still_shared", calls=shared) if shared else "",
    )
    return escape(told)


def _still_to_run(tx: Tx, calls: Sequence[CallRow], status: Status) -> list[CallRow]:
    """Those whose card has this status."""
    waiting = (call for call in calls if call.approval and not (call.started_at or call.result))
    return [call for call in waiting if tx.get(Approval, id=call.approval, status=status, kind=Kind.CALL)]


def _tools(calls: Sequence[CallRow]) -> str:
    return recap.listed(call.tool for call in calls)
