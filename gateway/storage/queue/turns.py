"""The queue of turns. A conversation runs one at a time, and every write about one checks its epoch."""

from dataclasses import dataclass

from sqlalchemy import bindparam, exists, literal, union_all
from sqlmodel import col, select

from gateway.agent.loop.turn import Item, Turn
from gateway.storage.db.documents import Origin
from gateway.storage.db.prepared import Prepared
from gateway.storage.db.tables import Approval, Conversation, Kind, Status, TurnRow, TurnStatus
from gateway.storage.db.tables.pauses import Pause
from gateway.storage.db.transaction import StopAsked, TurnQueued, Tx, table_of
from gateway.storage.queue.leases import LostClaim, is_alive
from gateway.storage.queue.pauses import is_paused

REMEMBERED_TURNS = 100
DROPPED_AT_ONCE = 20
SUSPECT_AFTER = 3
RUNNABLE = (TurnStatus.RUNNING, TurnStatus.QUEUED)
OPEN = (*RUNNABLE, TurnStatus.WAITING, TurnStatus.HELD)

OPEN_OF_PERSON = union_all(
    *(
        select(TurnRow.id)
        .where(TurnRow.status == literal(status), TurnRow.conversation == bindparam("conversation"))
        .where(TurnRow.person == bindparam("person"))
        for status in OPEN
    )
)
"""The ids of their open turns in a conversation. Given several statuses at once, SQLite reads all their turns."""

_OPEN_ROWS = table_of(TurnRow).select().where(col(TurnRow.id).in_(OPEN_OF_PERSON)).order_by(col(TurnRow.position))
_WITH_WORK = select(TurnRow.conversation).where(col(TurnRow.status).in_(RUNNABLE)).distinct().limit(bindparam("most"))
_IS_PAUSED = exists().where(col(Pause.seed) == Conversation.seed)
_HALTING = (
    select(TurnRow.id)
    .join(Conversation, col(Conversation.id) == TurnRow.conversation)
    .where(col(TurnRow.stopping) | _IS_PAUSED)
)
_ALL_HALTING = _HALTING.where(TurnRow.status == TurnStatus.RUNNING)
_ONE_HALTING = _HALTING.where(TurnRow.id == bindparam("id"))
_HISTORY = Prepared(
    select(col(TurnRow.position), col(TurnRow.turn))
    .where(TurnRow.conversation == bindparam("conversation"))
    .where(col(TurnRow.position).between(bindparam("first"), bindparam("last")))
    .order_by(col(TurnRow.position).desc())
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class Claim:
    """The right to run a turn, until someone claims it with a higher epoch. `row` is as it was before."""

    row: TurnRow
    conversation: Conversation
    epoch: int
    interruptions: int
    history: list[tuple[Item, ...]]
    has_followers: bool
    paused: bool = False

    @property
    def reply_topic(self) -> str:
        """A turn that resumes has a new position, and so answers in a new message."""
        return f"turn:{self.row.id}:{self.row.position}"


class Suspect:
    """A turn that was cut off before.

    The next turn may be what keeps killing the process. Claim it again when it can run apart from others such.
    """


def enqueue(tx: Tx, conversation: str, turn: Turn, origin: Origin) -> None:
    place = {"conversation": conversation, "position": _next_position(tx, conversation)}
    tx.insert(TurnRow, id=turn.id, **place, person=turn.requester.id, created_at=tx.now, origin=origin, turn=turn)


def resume(tx: Tx, approval: str) -> None:
    for row in tx.find(TurnRow, "position", waits_on=approval):
        requeue(tx, row)


def requeue(tx: Tx, row: TurnRow) -> None:
    """A turn that waited goes to the end of its conversation's queue, and so to the end of its history."""
    position = _next_position(tx, row.conversation)
    tx.update(TurnRow, {"id": row.id}, status=TurnStatus.QUEUED, waits_on=None, position=position)


def ask_to_stop(tx: Tx, row: TurnRow) -> None:
    """The turn ends where it is, as soon as no tool is running."""
    tx.signals.append(StopAsked())
    tx.update(TurnRow, {"id": row.id}, stopping=True)
    if row.status == TurnStatus.WAITING:
        requeue(tx, row)
    elif tx.update(TurnRow, {"id": row.id, "status": TurnStatus.HELD}, status=TurnStatus.QUEUED):
        tx.signals.append(TurnQueued(row.conversation))


def conversations_with_work(tx: Tx, most: int) -> list[str]:
    return tx.values(_WITH_WORK, most=most)


def stopping(tx: Tx) -> list[str]:
    """The running turns that have been asked to stop, or whose seed is paused."""
    return tx.values(_ALL_HALTING)


def next_turns(tx: Tx, conversation: str) -> list[TurnRow]:
    """The first few. One status at a time, so that the index gives the order and a long history is never scanned."""
    return [
        row for status in RUNNABLE for row in tx.find(TurnRow, "position", 2, status=status, conversation=conversation)
    ]


def open_of(tx: Tx, conversation: str, person: str) -> list[TurnRow]:
    return tx.rows(TurnRow, _OPEN_ROWS, conversation=conversation, person=person)


def next_to_join(tx: Tx, claim: Claim) -> TurnRow | None:
    """The requester's oldest message that has not been begun. A program waits for its own, and `/new` cuts all off."""
    unread = {"status": TurnStatus.QUEUED, "epoch": 0, "owner": None, "stopping": False}
    row = tx.get(TurnRow, "position", **unread, conversation=claim.row.conversation, person=claim.row.person)
    if not row or row.origin.staff_of:
        return None
    if tx.get(Approval, status=Status.PENDING, conversation=row.conversation, kind=Kind.HANDOFF):
        return None  # it is for the staff
    return row if claim.row.position > tx.one(Conversation, id=row.conversation).cleared else None


def claim(tx: Tx, conversation: str, process: str, apart: bool = False) -> Claim | Suspect | None:
    if not (queue := next_turns(tx, conversation)):
        return None
    row = queue[0]
    interrupted = row.status == TurnStatus.RUNNING
    if row.owner != process and is_alive(tx, row.owner):  # it runs there, or is kept for a program's own tools
        return None
    interruptions = row.interruptions + interrupted
    if interruptions >= SUSPECT_AFTER and not apart:
        return Suspect()
    changes = {"status": TurnStatus.RUNNING, "owner": process, "epoch": row.epoch + 1, "interruptions": interruptions}
    tx.update(TurnRow, {"id": row.id, "epoch": row.epoch}, **changes)
    if TurnQueued(conversation) in tx.signals:  # it was queued in this commit, and nobody need look for it again
        tx.signals.remove(TurnQueued(conversation))
    talk = tx.one(Conversation, id=conversation)
    history = list(row.origin.history.turns) if row.origin.history else _history(tx, talk, before=row.position)
    paused = is_paused(tx, talk.seed)
    return Claim(row, talk, row.epoch + 1, interruptions, history, has_followers=len(queue) > 1, paused=paused)


def save(tx: Tx, claim: Claim, **changes: object) -> None:
    """The fencing check: every transaction of a running turn begins with this."""
    where = {"id": claim.row.id, "epoch": claim.epoch, "status": TurnStatus.RUNNING}
    if not tx.update(TurnRow, where, **{"epoch": claim.epoch} | changes):
        raise LostClaim(claim.row.id)


def is_stopping(tx: Tx, claim: Claim) -> bool:
    return tx.get(TurnRow, id=claim.row.id, stopping=True) is not None


def is_erased(tx: Tx, turn: str) -> bool:
    """For what is made from a turn after its last fenced write. Work that is part of no turn has no id."""
    return bool(turn) and not tx.count(TurnRow, TurnRow.id == turn)


def must_halt(tx: Tx, claim: Claim) -> bool:
    """Whether it has been asked to stop, or its seed is paused."""
    return bool(tx.values(_ONE_HALTING, id=claim.row.id))


def hold(tx: Tx, claim: Claim) -> None:
    """Take a turn out of the queue until its seed is resumed. It keeps its place, and any process that kept it."""
    save(tx, claim, status=TurnStatus.HELD, owner=claim.row.owner)


def release(tx: Tx, claim: Claim) -> None:
    """Hand a turn back unfinished. It keeps its place."""
    save(tx, claim, status=TurnStatus.QUEUED, owner=None)
    tx.signals.append(TurnQueued(claim.row.conversation))


def _next_position(tx: Tx, conversation: str) -> int:
    position = tx.one(Conversation, id=conversation).counter + 1
    tx.update(Conversation, {"id": conversation}, counter=position)
    tx.signals.append(TurnQueued(conversation))
    return position


def _history(tx: Tx, talk: Conversation, before: int) -> list[tuple[Item, ...]]:
    """The last `REMEMBERED_TURNS` at least. Older ones go many at a time, so that prompts keep their beginning."""
    most = REMEMBERED_TURNS + DROPPED_AT_ONCE
    span = {"conversation": talk.id, "first": talk.cleared + 1, "last": before - 1, "most": most}
    rows = _HISTORY.rows(tx.connection, span)[::-1]
    first = (rows[0]["position"] // DROPPED_AT_ONCE + 1) * DROPPED_AT_ONCE if len(rows) == most else 0
    return [_remembered(tx, row["turn"]) for row in rows if row["position"] >= first and row["turn"].items]


def _remembered(tx: Tx, turn: Turn) -> tuple[Item, ...]:
    """How a later turn sees an earlier one. One that waits shows what it has done, and what it waits for."""
    if turn.answer is not None or not (call := turn.next_call):
        return turn.items
    if call.tool == "ask_user":
        asking = turn.answer_calls("Not answered yet. Only the person who was asked can answer.")
        return asking.say("I have asked a question, and am waiting for their answer.").items
    request = f", as the request {turn.deferred.approval}" if turn.deferred and turn.deferred.approval else ""
    if turn.deferred and tx.get(Approval, id=turn.deferred.approval, kind=(Kind.SIGN_IN, Kind.CONFIRMATION)):
        waiting = turn.answer_calls(f"Not run yet: it waits for the person who asked to sign in or confirm{request}.")
        return waiting.say(f"I am waiting until I may run `{call.tool}` with their own account.").items
    waiting = turn.answer_calls(f"Not run yet: it waits for approval{request}. Its result will be posted here then.")
    return waiting.say(f"I have asked the reviewers to approve `{call.tool}`, and am waiting for their decision.").items
