"""What expires under `retention`, and what is pruned even without it. Neither touches open work."""

import asyncio
import math
import re
from collections import Counter
from collections.abc import Iterable

from sqlalchemy import Text, exists, func, type_coerce
from sqlmodel import col

from gateway.core.clock import UNITS, iso
from gateway.features import Delete
from gateway.features.registry import decisions
from gateway.hitl.approvals.buttons import Choice
from gateway.hitl.approvals.kinds import kinds_where
from gateway.ops.privacy import vacuum
from gateway.runtime.outbox.messages import CARD_TOPIC, FROM_STAFF, UNDER_CARD
from gateway.runtime.runtime import Runtime
from gateway.storage.audit.chain import record
from gateway.storage.db.batches import BatchUpdate, Condition, deleting, for_each, holds
from gateway.storage.db.tables import (
    AccountState,
    Approval,
    AuditEntry,
    AuditText,
    CallRow,
    ConsoleMessage,
    ConsoleUpload,
    Delivery,
    Grant,
    InboxEntry,
    MessagePart,
    Note,
    OutboundMessage,
    PostedMessage,
    Status,
    TurnRow,
    TurnStatus,
)
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.turns import OPEN

LONG_AGO = 30 * UNITS["d"]  # no platform delivers an event again after this, and nobody answers a prompt
UNSENT = UNITS["d"]  # how long a file waits for the message that it was attached to

_TURN_IS_OPEN = col(TurnRow.status).in_(OPEN)
_APPROVAL_IS_OPEN = (
    (col(Approval.status) == Status.PENDING)
    | exists()
    .where(col(CallRow.approval) == Approval.id, col(TurnRow.id) == CallRow.turn, _TURN_IS_OPEN)
    .correlate(Approval)
    | exists().where(col(TurnRow.id) == Approval.subject, _TURN_IS_OPEN).correlate(Approval)  # a draft's run
)

LONGEST_GAP = UNITS["h"]
OVERSTAY = 0.1  # as a share of a short `retention`


def expiring(before: float) -> list[BatchUpdate]:
    """All text from before that moment."""
    settled = (col(Approval.created_at) < before) & ~_APPROVAL_IS_OPEN
    deleted = col(Approval.kind).in_(kinds_where(lambda kind: kind.retention == "delete"))
    blanked = col(Approval.kind).in_(kinds_where(lambda kind: kind.retention == "blank"))
    # An erasure finds what staff wrote by its hand-off, so that row stays, without text, for as long as their words do.
    threaded = settled & col(Approval.kind).in_(kinds_where(lambda kind: kind.retention == "after thread"))
    has_thread = exists().where(
        col(OutboundMessage.topic).in_([each + col(Approval.id) for each in (FROM_STAFF, UNDER_CARD)])
    )
    recorded = exists().where(col(AuditEntry.seq) == AuditText.seq, col(AuditEntry.at) < iso(before))
    return [
        for_each(TurnRow, (col(TurnRow.created_at) < before) & (col(TurnRow.status) == TurnStatus.ENDED), _delete_turn),
        deleting(Approval, settled & deleted),
        for_each(Approval, settled & blanked & ~holds(Approval.request, '"message":""'), _drop_message),
        deleting(OutboundMessage, (col(OutboundMessage.created_at) < before) & _post_is_settled()),
        deleting(Approval, threaded & ~has_thread),
        for_each(Approval, threaded & ~holds(Approval.request, '"message":""'), _drop_transcript),
        deleting(ConsoleMessage, col(ConsoleMessage.created_at) < before),
        deleting(ConsoleUpload, col(ConsoleUpload.created_at) < before),
        deleting(MessagePart, col(MessagePart.received_at) < before),  # as of an account that was removed
        deleting(PostedMessage, col(PostedMessage.at) < before),
        deleting(AuditText, recorded),
        *(
            deleting(table, getattr(table, how.column) < before) if isinstance(how, Delete) else how(before)
            for table, how in decisions(lambda table: table.expire)
        ),
    ]


def pruning(now: float) -> list[BatchUpdate]:
    """What nothing will read again."""
    sent_file = type_coerce(OutboundMessage.content, Text).startswith('{"kind":"file"') & ~holds(
        OutboundMessage.content, '"data":""'
    )
    return [
        deleting(InboxEntry, _key_is_spent(now)),
        for_each(OutboundMessage, (col(OutboundMessage.status) == Delivery.SENT) & sent_file, _drop_bytes),
        for_each(Note, col(Note.key).like("account % prompt:%"), _drop_spent_prompt),
        deleting(ConsoleUpload, col(ConsoleUpload.message).is_(None) & (col(ConsoleUpload.created_at) < now - UNSENT)),
        deleting(Grant, col(Grant.expires_at) < now),
    ]


def _delete_turn(tx: Tx, row: TurnRow) -> int:
    tx.delete(CallRow, turn=row.id)
    return tx.delete(TurnRow, id=row.id)


def _drop_message(tx: Tx, row: Approval) -> int:
    return tx.update(Approval, {"id": row.id}, request=row.request.model_copy(update={"message": ""}))


def _drop_transcript(tx: Tx, row: Approval) -> int:
    tx.update(Approval, {"id": row.id}, arguments={})
    return _drop_message(tx, row)


def _post_is_settled() -> Condition:
    """An open turn may revise what was posted for its person since it began, or look there to avoid a repeat."""
    of_turn = exists().where(
        _TURN_IS_OPEN,
        col(TurnRow.person) == OutboundMessage.person,
        col(TurnRow.created_at) <= OutboundMessage.created_at,
    )
    return (col(OutboundMessage.status) != Delivery.DUE) & ~of_turn & ~_of_open(CARD_TOPIC) & ~_of_open(UNDER_CARD)


def _of_open(prefix: str) -> Condition:
    """A post that belongs to an open request. Staff may reply to any message under a hand-off's card."""
    its_approval = col(Approval.id) == func.substr(OutboundMessage.topic, len(prefix) + 1)
    return exists().where(col(OutboundMessage.topic).startswith(prefix), its_approval, _APPROVAL_IS_OPEN)


def _key_is_spent(now: float) -> Condition:
    """Catch-up reads from just before `heard_until`, however long ago that is. A stranger's key is kept for good."""
    key, received_at, prefix = col(InboxEntry.key), col(InboxEntry.received_at), col(AccountState.name) + " "
    its_account = func.substr(key, 1, func.length(prefix)) == prefix
    heard_since = exists().where(its_account, col(AccountState.heard_until) > received_at + LONG_AGO)
    return (
        (received_at < now - LONG_AGO) & ~key.startswith("stranger ") & (heard_since | key.like("budget ____-__-__ %"))
    )


def _drop_bytes(tx: Tx, row: OutboundMessage) -> int:
    """A file is sent once and never edited. The console has a copy of its own."""
    return tx.update(OutboundMessage, {"id": row.id}, content=row.content.model_copy(update={"data": b""}))


def _drop_spent_prompt(tx: Tx, note: Note) -> int:
    """Without the note, a reply to that prompt is an ordinary message. So it stays while a reply is at all likely."""
    asked = re.search(r'"value":"([^"]*)"', note.value)
    if not (asked and (choice := Choice.parse(asked[1]))):
        return 0
    approval = tx.get(Approval, id=choice.approval)
    if approval and (approval.status == Status.PENDING or approval.created_at > tx.now - LONG_AGO):
        return 0
    return tx.delete(Note, key=note.key)


class RetentionJob:
    """The job that applies `retention` in a running gateway, and prunes. Several processes may do so at once."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._store = runtime, runtime.store
        self._expired_at, self._pruned_at = -math.inf, runtime.clock.monotonic()

    async def check(self) -> None:
        clock, kept = self._runtime.clock, self._runtime.project.settings.retention
        now = clock.monotonic()
        if kept and now - self._expired_at >= min(LONGEST_GAP, kept * OVERSTAY):
            self._expired_at = now
            await self._expire(clock.now() - kept)
        if now - self._pruned_at >= LONGEST_GAP:
            self._pruned_at = now
            await self._update_in_batches(pruning(clock.now()))

    async def _expire(self, before: float) -> None:
        if rows := await self._update_in_batches(expiring(before)):
            await self._store.write(record, "retention.applied", None, None, before=iso(before), rows=rows)
            await asyncio.to_thread(vacuum.empty_log, self._store.database, self._runtime.clock.timeouts)

    async def _update_in_batches(self, sweeps: Iterable[BatchUpdate]) -> dict[str, int]:
        counts = Counter[str]()
        for sweep in sweeps:
            async for batch in sweep.batches(self._store):
                counts[sweep.name] += await self._store.write(sweep.apply, batch)
        return dict(+counts)
