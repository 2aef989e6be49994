"""What expires under `retention`, and what is pruned even without it. Neither touches open work."""

import re

from sqlalchemy import Text, exists, func, type_coerce
from sqlmodel import col

from gateway.approvals.buttons import Choice
from gateway.basics.clock import UNITS, iso
from gateway.outbox.posts import CARD_TOPIC
from gateway.privacy.sweeps import Condition, Sweep, deleting, for_each, holds, unindexing
from gateway.store.tables import (
    AccountState,
    Approval,
    AuditEntry,
    AuditText,
    CallRow,
    ConsoleMessage,
    Delivery,
    Grant,
    InboxEntry,
    Kind,
    Note,
    Post,
    Status,
    TurnRow,
    TurnStatus,
)
from gateway.store.tables.forged import ForgedTool
from gateway.store.tables.memories import MemoryRow, Summary
from gateway.store.tables.minds import Adaptation, Imprint, Rapport
from gateway.store.tables.schedules import PostedMessage
from gateway.store.transaction import Tx
from gateway.work.turns import OPEN

LONG_AGO = 30 * UNITS["d"]  # no platform delivers an event again after this, and nobody answers a prompt

_TURN_IS_OPEN = col(TurnRow.status).in_(OPEN)
_APPROVAL_IS_OPEN = (
    (col(Approval.status) == Status.PENDING)
    | exists()
    .where(col(CallRow.approval) == Approval.id, col(TurnRow.id) == CallRow.turn, _TURN_IS_OPEN)
    .correlate(Approval)
    | exists().where(col(TurnRow.id) == Approval.subject, _TURN_IS_OPEN).correlate(Approval)  # a draft's run
)


def expiring(before: float) -> list[Sweep]:
    """All text from before that moment."""
    settled = (col(Approval.created_at) < before) & ~_APPROVAL_IS_OPEN
    recorded = exists().where(col(AuditEntry.seq) == AuditText.seq, col(AuditEntry.at) < iso(before))
    return [
        for_each(TurnRow, (col(TurnRow.created_at) < before) & (col(TurnRow.status) == TurnStatus.ENDED), _delete_turn),
        # A share lasts as long as its row, and a stranger is put before the reviewers once for as long as theirs does.
        deleting(Approval, settled & col(Approval.kind).not_in((Kind.SHARE, Kind.ACCESS))),
        for_each(
            Approval,
            settled & (col(Approval.kind) == Kind.ACCESS) & ~holds(Approval.request, '"message":""'),
            _drop_message,
        ),
        deleting(Post, (col(Post.created_at) < before) & _post_is_settled()),
        deleting(ConsoleMessage, col(ConsoleMessage.created_at) < before),
        deleting(PostedMessage, col(PostedMessage.at) < before),
        deleting(AuditText, recorded),
        deleting(Summary, col(Summary.since) < before),
        unindexing(MemoryRow, col(MemoryRow.created_at) < before),
        deleting(Rapport, col(Rapport.updated_at) < before),
        *(deleting(table, col(table.created_at) < before) for table in (Imprint, Adaptation)),
        deleting(ForgedTool, _session_tool_is_idle(before)),
    ]


def pruning(now: float) -> list[Sweep]:
    """What nothing will read again."""
    sent_file = type_coerce(Post.content, Text).startswith('{"kind":"file"') & ~holds(Post.content, '"data":""')
    return [
        deleting(InboxEntry, _key_is_spent(now)),
        for_each(Post, (col(Post.status) == Delivery.SENT) & sent_file, _drop_bytes),
        for_each(Note, col(Note.key).like("account % prompt:%"), _drop_spent_prompt),
        deleting(Grant, col(Grant.expires_at) < now),
    ]


def _delete_turn(tx: Tx, row: TurnRow) -> int:
    tx.delete(CallRow, turn=row.id)
    return tx.delete(TurnRow, id=row.id)


def _drop_message(tx: Tx, row: Approval) -> int:
    return tx.update(Approval, {"id": row.id}, request=row.request.model_copy(update={"message": ""}))


def _post_is_settled() -> Condition:
    """An open turn may revise what was posted for its person since it began, or look there to avoid a repeat."""
    of_turn = exists().where(
        _TURN_IS_OPEN, col(TurnRow.person) == Post.person, col(TurnRow.created_at) <= Post.created_at
    )
    its_approval = col(Approval.id) == func.substr(Post.topic, len(CARD_TOPIC) + 1)
    of_approval = exists().where(col(Post.topic).startswith(CARD_TOPIC), its_approval, _APPROVAL_IS_OPEN)
    return (col(Post.status) != Delivery.DUE) & ~of_turn & ~of_approval


def _session_tool_is_idle(before: float) -> Condition:
    busy = exists().where(_TURN_IS_OPEN, col(TurnRow.conversation) == ForgedTool.conversation)
    offered = exists().where(
        col(Approval.id) == ForgedTool.share, col(Approval.status).in_((Status.PENDING, Status.APPROVED))
    )
    unused = func.coalesce(ForgedTool.last_used_at, ForgedTool.created_at) < before
    return col(ForgedTool.conversation).is_not(None) & unused & ~busy & ~offered


def _key_is_spent(now: float) -> Condition:
    """Catch-up reads from just before `heard_until`, however long ago that is. A stranger's key is kept for good."""
    key, received_at, prefix = col(InboxEntry.key), col(InboxEntry.received_at), col(AccountState.name) + " "
    its_account = func.substr(key, 1, func.length(prefix)) == prefix
    heard_since = exists().where(its_account, col(AccountState.heard_until) > received_at + LONG_AGO)
    return (
        (received_at < now - LONG_AGO) & ~key.startswith("stranger ") & (heard_since | key.like("budget ____-__-__ %"))
    )


def _drop_bytes(tx: Tx, row: Post) -> int:
    """A file is sent once and never edited. The console has a copy of its own."""
    return tx.update(Post, {"id": row.id}, content=row.content.model_copy(update={"data": b""}))


def _drop_spent_prompt(tx: Tx, note: Note) -> int:
    """Without the note, a reply to that prompt is an ordinary message. So it stays while a reply is at all likely."""
    asked = re.search(r'"value":"([^"]*)"', note.value)
    if not (asked and (choice := Choice.parse(asked[1]))):
        return 0
    approval = tx.get(Approval, id=choice.approval)
    if approval and (approval.status == Status.PENDING or approval.created_at > tx.now - LONG_AGO):
        return 0
    return tx.delete(Note, key=note.key)
