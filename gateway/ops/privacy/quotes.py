"""Erasing a person from other people's turns and requests: their quoted and recalled words, their notes, their name."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from sqlalchemy import delete, select
from sqlmodel import col

from channels.content import File
from channels.events import Quoted
from channels.markdown.plain import plain
from gateway.agent.loop.turn import Item
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.hitl.approvals.kinds import card_of
from gateway.ops.privacy.own_rows import check_at_rest, console_keys
from gateway.pipeline.turns.links import OWN_WORDS
from gateway.runtime.outbox.messages import CARD_TOPIC
from gateway.storage.db.batches import Condition, holds
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Approval, AuditEntry, AuditText, CallRow, ConsoleMessage, OutboundMessage, TurnRow
from gateway.storage.db.transaction import Tx, table_of

ERASED = "[erased]"
COMPARED = 80  # characters at the start of a quotation


@dataclass(frozen=True)
class Quotes:
    """A matcher for one person's words.

    Finds what others quoted. `told` is what seeds posted for the person, as bare letters, by account and room.
    """

    subject: Subject
    told: Mapping[tuple[str, str], list[str]]

    @classmethod
    def read(cls, tx: Tx, subject: Subject) -> Self:
        told = defaultdict(list)
        in_rooms = select(table_of(OutboundMessage)).where(
            subject.owns(OutboundMessage.person), ~col(OutboundMessage.chat).startswith("user:")
        )
        for post in tx.rows(OutboundMessage, in_rooms):
            if not isinstance(post.content, File):
                told[post.account, post.chat].append(_letters(plain(post.content.document())))
        return cls(subject, dict(told))

    @property
    def may_be_in(self) -> Condition:
        quoting = self.subject.user_in(TurnRow.origin, "id") | holds(TurnRow.origin, '"mine":true')
        return ~self.subject.owns(TurnRow.person) & (quoting | self.subject.named_in(TurnRow.turn))

    def redact(self, tx: Tx, row: TurnRow) -> bool:
        turn, origin = row.turn, row.origin
        if origin.quoted and self._is_theirs(origin.quoted, Address.parse(turn.address)):
            origin = origin.model_copy(update={"quoted": None})
        items = tuple(self._redacted(item, lost_quote=origin != row.origin) for item in turn.items)
        if origin != row.origin or [item.message for item in items] != [item.message for item in turn.items]:
            check_at_rest(tx, row)
        turn = turn.replace(items=items, speakers=self.subject.all_unnamed(turn.speakers))
        return (turn, origin) != (row.turn, row.origin) and bool(
            tx.update(TurnRow, {"id": row.id}, turn=turn, origin=origin)
        )

    def _is_theirs(self, quoted: Quoted, at: Address) -> bool:
        """Platforms change a post's markup, but not its letters and digits."""
        if not quoted.mine:
            return f"{at.account}:user:{quoted.author.id}" in self.subject.ids
        start = _letters(quoted.text[:COMPARED])
        return bool(start) and any(start in post for post in self.told.get((at.account, at.chat), ()))

    def _redacted(self, item: Item, lost_quote: bool) -> Item:
        """The item keeps its place and marks, so the history stays valid and the guard as strict as it was."""
        subject, message = self.subject, item.message
        recalled = message["role"] == "tool" and subject.is_among(item.speakers)
        quoted = lost_quote and message["role"] == "user" and not item.author
        if subject.is_(item.author) or recalled or (quoted and str(message["content"]).startswith(OWN_WORDS)):
            message = message | {"content": ERASED}
        names = {"author": item.author and subject.unnamed(item.author), "speakers": subject.all_unnamed(item.speakers)}
        return item.model_copy(update={"message": message, **names})


def redact_result(subject: Subject, tx: Tx, call: CallRow) -> bool:
    """Somebody else's call that recalled their words. The chain has a copy of the result beside it."""
    if not (call.result and subject.is_among(call.result.speakers)) or call.result.text == ERASED:
        return False
    result = replace(call.result, text=ERASED, speakers=subject.all_unnamed(call.result.speakers))
    tx.update(CallRow, {"id": call.id}, result=result)
    its_entry = select(col(AuditEntry.seq)).where(
        col(AuditEntry.seq) == AuditText.seq,
        col(AuditEntry.action) == "call.ended",
        holds(AuditEntry.details, f'"call":"{call.id}"'),
    )
    tx.connection.execute(delete(AuditText).where(col(AuditText.person) == call.person, its_entry.exists()))
    return True


def redact_approval(project: Project, subject: Subject, tx: Tx, row: Approval) -> bool:
    """Their votes stand. The stored cards follow the row, but are not sent again: an old one would be posted anew."""
    request = row.request
    names = {"requester": subject.unnamed(request.requester), "speakers": subject.all_unnamed(request.speakers)}
    changes = {
        "request": request.model_copy(update=names),
        "requesters": tuple(map(subject.unnamed, row.requesters)),
        "votes": tuple(map(subject.unnamed, row.votes)),
        "editor": row.editor and subject.unnamed(row.editor),
        "closed_by": row.closed_by and subject.unnamed(row.closed_by),
    }
    if row.note and subject.is_(row.closed_by):
        changes["note"] = None
        _take_back_note(tx, row.id, f" Note: {row.note}")
    if all(getattr(row, name) == value for name, value in changes.items()):
        return False
    tx.update(Approval, {"id": row.id}, **changes)
    changed = tx.one(Approval, id=row.id)
    card = card_of(tx, project, changed)
    for post in tx.find(OutboundMessage, topic=f"{CARD_TOPIC}{row.id}"):
        tx.update(OutboundMessage, {"id": post.id}, content=card)
        tx.update(ConsoleMessage, {"key": console_keys(post)}, content=card)
    return True


def _take_back_note(tx: Tx, approval: str, note: str) -> None:
    """The model was shown it at the end of each waiting call's result."""
    for call in tx.find(CallRow, approval=approval):
        if call.result:
            tx.update(CallRow, {"id": call.id}, result=replace(call.result, text=call.result.text.replace(note, "")))
        for row in tx.find(TurnRow, id=call.turn):
            check_at_rest(tx, row)
            items = tuple(_without(item, note) for item in row.turn.items)
            tx.update(TurnRow, {"id": row.id}, turn=row.turn.replace(items=items))


def _without(item: Item, text: str) -> Item:
    if item.message["role"] != "tool":
        return item
    return item.model_copy(update={"message": item.message | {"content": item.message["content"].replace(text, "")}})


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))
