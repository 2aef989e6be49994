"""An adapter's notes, in the store."""

import contextlib
from collections.abc import Iterator, Mapping

from sqlmodel import col, select

from channels.failures import Unavailable
from gateway.storage.db.database import StoreDown
from gateway.storage.db.store import Store
from gateway.storage.db.tables import Note
from gateway.storage.db.transaction import Tx


def note_key(account: str, key: str) -> str:
    return f"account {account} {key}"


class AccountNotes:
    """One account's `channels.notes.Notes`."""

    def __init__(self, store: Store, account: str) -> None:
        self._store, self._account = store, account

    async def recall(self, key: str) -> str | None:
        with _as_unavailable():
            return await self._store.read(Tx.recall, note_key(self._account, key))

    async def recall_all(self, prefix: str) -> Mapping[str, str]:
        start, own = note_key(self._account, prefix), note_key(self._account, "")
        matching = select(Note).where(col(Note.key).startswith(start, autoescape=True))
        with _as_unavailable():
            found = await self._store.read(lambda tx: tx.rows(Note, matching))
        # SQLite's LIKE ignores case.
        return {note.key.removeprefix(own): note.value for note in found if note.key.startswith(start)}

    async def remember(self, notes: Mapping[str, str]) -> None:
        def write(tx: Tx) -> None:
            for key, value in notes.items():
                tx.remember(note_key(self._account, key), value)

        with _as_unavailable():
            await self._store.write(write)


@contextlib.contextmanager
def _as_unavailable() -> Iterator[None]:
    """An adapter passes it on, and a send that needed a note is tried again."""
    try:
        yield
    except StoreDown as error:
        raise Unavailable(str(error)) from None
