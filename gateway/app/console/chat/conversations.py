"""A person's conversations, the latest first, and a search through what was said in them.

Both are read from the messages themselves, so a title goes when its message is erased or expires.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import bindparam, func, select

from channels.content import File, Reply
from gateway.app.console.chat import uploads
from gateway.config.project import Seed
from gateway.core.text import ellipsized
from gateway.runtime import web_messages
from gateway.storage.db.tables import ConsoleMessage
from gateway.storage.db.transaction import Tx, table_of

PER_PAGE = 25
READ_AT_ONCE = 10_000
LONGEST_TITLE = 80
BEFORE_MATCH, AFTER_MATCH = 24, 80

_MESSAGES = table_of(ConsoleMessage).c
_OPENING = select(_MESSAGES.id).where(_MESSAGES.chat == bindparam("chat")).order_by(_MESSAGES.id).limit(20)
_FIRST_SAID = (
    select(_MESSAGES.key, _MESSAGES.content)
    .where(_MESSAGES.id.in_(_OPENING), _MESSAGES.from_person)
    .order_by(_MESSAGES.search_text.startswith("/"), _MESSAGES.id)
    .limit(1)
)


class Search(BaseModel):
    """Without `q`, every message matches. `before` is a message's id."""

    q: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = ""
    before: Annotated[int, Field(ge=1, lt=2**63)] = 2**63 - 1


class Excerpt(NamedTuple):
    before: str
    match: str
    after: str


@dataclass(frozen=True)
class Listed:
    """A conversation in the list. `message` is the key of its newest message that matches."""

    seed: Seed
    thread: str | None
    title: str | None
    message: str
    at: float
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Page:
    """A page of the list. The next one starts `before` that message, and may name a conversation again."""

    conversations: list[Listed]
    before: int | None


def find(tx: Tx, person: str, seeds: Mapping[str, Seed], search: Search) -> Page:
    """It reads a fixed number of messages, however many there are, so a page may be empty and still have a next."""
    theirs, words = (_MESSAGES.person == person) & (_MESSAGES.id < search.before), search.q.casefold().split()
    oldest_read = select(_MESSAGES.id).where(theirs).order_by(_MESSAGES.id.desc()).offset(READ_AT_ONCE - 1).limit(1)
    floor = next(iter(tx.values(oldest_read)), 0)
    matching = (_MESSAGES.search_text.contains(word, autoescape=True) for word in words)
    newest = select(func.max(_MESSAGES.id)).where(theirs, _MESSAGES.id >= floor, *matching)
    ids = tx.values(newest.group_by(_MESSAGES.chat).order_by(func.max(_MESSAGES.id).desc()).limit(PER_PAGE))
    listed = [
        _listed(tx, seed, row, search.q)
        for row in tx.find(ConsoleMessage, "-id", id=tuple(ids))
        if (seed := seeds.get(web_messages.seed_of(row.chat)))
    ]
    return Page(listed, ids[-1] if len(ids) == PER_PAGE else floor or None)


def _title(tx: Tx, chat: str) -> str | None:
    """What its owner said first, commands aside."""
    if not (said := tx.connection.execute(_FIRST_SAID, {"chat": chat}).first()):
        return None
    text = said.content.markdown or ", ".join(file.name for file in uploads.of_message(tx, said.key))
    return ellipsized(" ".join(text.split()), LONGEST_TITLE)


def _listed(tx: Tx, seed: Seed, row: ConsoleMessage, query: str) -> Listed:
    excerpt = _excerpt(row, query) if query else None
    thread = web_messages.thread_name(row.chat)
    return Listed(seed, thread, _title(tx, row.chat), row.key, row.created_at, excerpt)


def _excerpt(row: ConsoleMessage, query: str) -> Excerpt | None:
    """The message as it was written, unless only its folded text or the name of its file has the first word."""
    written = row.content.markdown if isinstance(row.content, Reply) else ""
    written = row.content.name if isinstance(row.content, File) else written
    word = query.split()[0]
    for text, sought in ((written, word), (row.search_text or "", word.casefold())):
        if found := re.search(re.escape(sought), text, re.IGNORECASE):
            start = max(found.start() - BEFORE_MATCH, 0)
            return Excerpt("…" * bool(start) + text[start : found.start()], found[0], text[found.end() :][:AFTER_MATCH])
    return None
