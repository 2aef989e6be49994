"""What a page shows at one moment. Only the entries that its reader lacks are loaded and drawn."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Select
from sqlmodel import col, select

from channels.content import Content, Reply
from channels.events import Attachment
from gateway.app.console.access import Visitor
from gateway.app.console.chat import uploads
from gateway.app.console.chat_client import ChatClient
from gateway.config.project import INBOX, Project
from gateway.hitl.approvals.kinds import KINDS, card_of, kinds_where, operators_card
from gateway.storage.db.tables import Approval, AuditEntry, ConsoleMessage, Kind, Status
from gateway.storage.db.transaction import Tx

MESSAGES_AT_ONCE = 50
PENDING_PER_PAGE = 20
MOST_RECENT = 10
DECISIONS_SEARCHED = 100  # of each outcome, for those of an approver's own groups

Known = Mapping[str, int]
"""The version of each entry that the reader has, by key."""

_FOR_REQUESTERS = kinds_where(lambda kind: kind.for_requester)
_TO_DECIDE = (col(Approval.status) == Status.PENDING) & col(Approval.kind).not_in(_FOR_REQUESTERS)


@dataclass(frozen=True)
class Entry:
    """A message or a card on a page. `content` is None if the reader has this version.

    A reply that does not directly follow the message that it answers has that message as `asked`.
    """

    key: str
    version: int
    content: Content | None = None
    at: float = 0
    from_person: bool = False
    files: Sequence[Attachment] = ()
    asked: "Entry | None" = None


@dataclass(frozen=True)
class Snapshot:
    lists: Mapping[str, Sequence[Entry]]
    pending: int
    working: bool = False

    @property
    def versions(self) -> dict[str, int]:
        return {entry.key: entry.version for entries in self.lists.values() for entry in entries}


def frame(tx: Tx, _: Known, visitor: Visitor) -> Snapshot:
    """For a page with no live list: only the count beside the inbox."""
    return Snapshot({}, _count_pending(tx, visitor))


def chat(tx: Tx, known: Known, visitor: Visitor, room: ChatClient, first: int) -> Snapshot:
    """The room's messages from the id `first` on."""
    working = room.is_busy(tx)
    shown = _outline(room.chat).where(col(ConsoleMessage.id) >= first).order_by(col(ConsoleMessage.id))
    return Snapshot({"messages": list(_messages(tx, known, shown))}, _count_pending(tx, visitor), working)


def start_of_page(tx: Tx, room: ChatClient, before: int | None = None) -> int | None:
    """The id from which to show one more page of messages. None if there are none before `before`."""
    ids = select(ConsoleMessage.id).where(ConsoleMessage.chat == room.chat)
    ids = ids if before is None else ids.where(ConsoleMessage.id < before)
    return min(tx.values(ids.order_by(col(ConsoleMessage.id).desc()).limit(MESSAGES_AT_ONCE)), default=None)


def inbox(tx: Tx, known: Known, visitor: Visitor, project: Project, page: int) -> Snapshot:
    """The oldest request comes first, so a new one never moves a button from under the pointer."""
    pending = _count_pending(tx, visitor)
    skipped = min(page - 1, last_page(pending) - 1) * PENDING_PER_PAGE
    waiting = select(Approval.id).where(_TO_DECIDE, *_theirs(visitor))
    waiting = waiting.order_by(col(Approval.created_at), col(Approval.id)).offset(skipped).limit(PENDING_PER_PAGE)
    alerts = _outline(INBOX.chat).order_by(col(ConsoleMessage.id).desc()).limit(MOST_RECENT)
    lists = {
        "pending": _cards(tx, known, visitor, project, tx.values(waiting)),
        "decided": _cards(tx, known, visitor, project, _last_decided(tx, visitor)),
        "alerts": _messages(tx, known, alerts) if visitor.is_admin else (),
    }
    return Snapshot({name: list(entries) for name, entries in lists.items()}, pending)


def last_page(pending: int) -> int:
    return max(pending - 1, 0) // PENDING_PER_PAGE + 1


def _theirs(visitor: Visitor) -> list[ColumnElement[bool]]:
    """The conditions on a request for it to be in this visitor's inbox."""
    is_handoff = col(Approval.kind) == Kind.HANDOFF
    of_groups = col(Approval.reviewers).in_(visitor.groups) | col(Approval.escalated_to).in_(visitor.groups)
    of_staff = col(Approval.seed).in_(visitor.staff_of)
    return [] if visitor.is_admin else [(of_groups & ~is_handoff) | (of_staff & is_handoff)]


def _count_pending(tx: Tx, visitor: Visitor) -> int:
    return tx.count(Approval, _TO_DECIDE, *_theirs(visitor)) if visitor.has_inbox else 0


def _outline(chat: str) -> Select[str, int]:
    columns = select(ConsoleMessage.key, ConsoleMessage.version)
    return columns.where(ConsoleMessage.chat == chat, col(ConsoleMessage.content).is_not(None))


def _messages(tx: Tx, known: Known, outline: Select[str, int]) -> Iterator[Entry]:
    above = None
    for key, version in tx.connection.execute(outline).all():
        if known.get(key) == version:
            yield Entry(key, version)
        elif (row := tx.get(ConsoleMessage, key=key)) and row.content:
            yield _entry(tx, row, _asked(tx, row, above))
        above = key


def _entry(tx: Tx, row: ConsoleMessage, asked: Entry | None = None) -> Entry:
    files = uploads.of_message(tx, row.key) if row.from_person else ()
    return Entry(row.key, row.version, row.content, row.created_at, row.from_person, files, asked)


def _asked(tx: Tx, row: ConsoleMessage, above: str | None) -> Entry | None:
    asked = row.content.asked if isinstance(row.content, Reply) else None
    if not asked or asked.message == above:
        return None
    question = tx.get(ConsoleMessage, key=asked.message, chat=row.chat, from_person=True)
    return _entry(tx, question) if question else None


def _last_decided(tx: Tx, visitor: Visitor) -> list[str]:
    """Only the audit chain knows when. One action at a time, so that the index gives the order."""
    actions = [f"approval.{status}" for status in Status if status != Status.PENDING]
    most = MOST_RECENT if visitor.is_admin else DECISIONS_SEARCHED
    entries = [entry for action in actions for entry in tx.find(AuditEntry, "-seq", most, action=action)]
    newest = [str(entry.details.get("approval")) for entry in sorted(entries, key=lambda entry: -entry.seq)]
    theirs = set(tx.values(select(Approval.id).where(col(Approval.id).in_(newest), *_theirs(visitor))))
    return [id for id in newest if id in theirs][:MOST_RECENT]


def _cards(tx: Tx, known: Known, visitor: Visitor, project: Project, ids: Sequence[str]) -> Iterator[Entry]:
    rows = {
        approval.id: approval for approval in tx.find(Approval, id=tuple(ids)) if approval.kind not in _FOR_REQUESTERS
    }
    for approval in (rows[id] for id in dict.fromkeys(ids) if id in rows):
        version = approval.version + zlib.crc32((approval.rationale.repeats or "").encode())  # it changes by itself
        if known.get(approval.id) == version:
            yield Entry(approval.id, version)
        elif visitor.is_admin or KINDS[approval.kind].approvers(tx, project, approval).includes(visitor.actor):
            card = (operators_card if visitor.is_admin else card_of)(tx, project, approval)
            yield Entry(approval.id, version, card, approval.created_at)
