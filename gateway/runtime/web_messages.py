"""The console's messages, in the database, so that every process and every client sees the same ones."""

from collections.abc import Callable, Sequence
from urllib.parse import quote, unquote

from channels.content import Card, Content, File, Reply
from channels.events import Attachment, Place
from channels.failures import Refused, Unavailable
from gateway.config.project import INBOX
from gateway.core.people import OPERATOR
from gateway.storage.db.database import StoreDown
from gateway.storage.db.store import Store
from gateway.storage.db.tables import ConsoleMessage, ConsoleUpload
from gateway.storage.db.transaction import Tx

VERSION_NOTE = "console version"
_OWNER_END = "~"  # no name that a client can give to a thread has one


class WebMessageStore:
    """The web adapter's `MessageStore`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def add(self, place: Place, key: str, content: Content) -> None:
        chat = chat_of(place)
        if not (chat == INBOX.chat and isinstance(content, Card)):  # the inbox draws every approval by itself
            await self._write(lambda tx: add(tx, chat, key, content))

    async def replace(self, key: str, content: Content | None) -> None:
        changes = {"content": content, "search_text": _search_text(content)}
        await self._write(lambda tx: tx.update(ConsoleMessage, {"key": key}, **changes, version=_next_version(tx)))

    async def upload(self, key: str) -> bytes:
        if not (row := await self._store.read(lambda tx: tx.get(ConsoleUpload, key=key))):
            raise Refused("it has been erased, or has expired")
        return row.data

    async def _write(self, work: Callable[[Tx], object]) -> None:
        try:
            await self._store.write(work)
        except StoreDown as error:
            raise Unavailable(str(error)) from error


def namespace(person: str) -> str:
    """What the names of a person's threads start with. The operator's start with nothing."""
    return "" if person == OPERATOR.id else quote(person, safe=":@").replace(":", "+") + _OWNER_END


def place_for(person: str, seed: str, thread: str | None) -> Place:
    return Place(seed, f"{namespace(person)}{thread or ''}" or None)


def owner_of(chat: str) -> str:
    """The id of the one person who can read it."""
    owner = chat.partition("/")[2].rpartition(_OWNER_END)[0]
    return unquote(owner.replace("+", ":")) or OPERATOR.id


def seed_of(chat: str) -> str:
    return chat.partition("/")[0]


def thread_name(chat: str) -> str | None:
    return chat.partition("/")[2].rpartition(_OWNER_END)[2] or None


def chat_of(place: Place) -> str:
    """What is sent to the operator directly goes to the inbox."""
    if place.peer or place.channel in (INBOX.chat, OPERATOR.user):
        return INBOX.chat
    return f"{place.channel}/{place.thread}" if place.thread else place.channel


def add(
    tx: Tx, chat: str, key: str, content: Content, from_person: bool = False, files: Sequence[Attachment] = ()
) -> float:
    """Returns when the message with this key was first added."""
    if earlier := tx.get(ConsoleMessage, key=key):
        return earlier.created_at
    about = {"chat": chat, "person": owner_of(chat), "from_person": from_person}
    about["search_text"] = _search_text(content, files)
    tx.insert(ConsoleMessage, key=key, **about, content=content, version=_next_version(tx), created_at=tx.now)
    return tx.now


def version(tx: Tx) -> int:
    """Counted apart from the rows, so that it never falls when some are erased."""
    return int(tx.recall(VERSION_NOTE) or 0)


def _search_text(content: Content | None, files: Sequence[Attachment] = ()) -> str | None:
    """A card has none: it may name other people, and be redrawn when they are erased."""
    text = content.markdown if isinstance(content, Reply) else content.name if isinstance(content, File) else ""
    return " ".join((text, *(file.name for file in files))).strip().casefold() or None


def _next_version(tx: Tx) -> int:
    tx.remember(VERSION_NOTE, str(following := version(tx) + 1))
    return following
