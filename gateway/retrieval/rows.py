"""A collection's rows, and this process's copy of their keywords."""

import asyncio
from collections.abc import Callable, Iterable, Sequence, Set
from concurrent.futures import Executor
from functools import partial
from typing import Generic, TypeVar

from gateway.retrieval import entries
from gateway.retrieval.entries import Mark
from gateway.retrieval.shelves import Shelves
from gateway.store.store import Store
from gateway.store.tables.memories import Entry

E = TypeVar("E", bound=Entry, covariant=True)
T = TypeVar("T")


class Rows(Generic[E]):
    """`thread` does all the work on keywords, in order and off the event loop. For `shelves`, None means all."""

    def __init__(self, store: Store, thread: Executor, table: type[E], name: str) -> None:
        self._store, self._thread, self._table, self.name = store, thread, table, name
        self._shelves, self._refreshing = Shelves(), asyncio.Lock()

    @property
    def mark(self) -> Mark:
        return self._shelves.mark

    async def refresh(self) -> None:
        """Take in what any process has written. It is one small query if that is nothing."""
        async with self._refreshing:
            while True:
                seen = self.mark
                changes = await self._store.read(entries.changes, self._table, self.name, seen)
                if changes.mark != seen:
                    await self._run(partial(self._shelves.apply, seen, changes))
                if changes.is_all and self.mark == changes.mark:
                    return

    async def read(self, ids: Iterable[str]) -> list[E]:
        wanted = tuple(ids)
        return await self._store.read(lambda tx: tx.find(self._table, id=wanted)) if wanted else []

    async def ids(self, shelves: Sequence[str] | None) -> list[str]:
        return await self._run(partial(self._shelves.ids, shelves))

    async def best(self, query: str, shelves: Sequence[str] | None, count: int) -> dict[str, float]:
        return await self._run(partial(self._shelves.best, query, shelves, count))

    async def compare(self, others: Set[str]) -> tuple[Mark, list[str], list[str]]:
        """As of a mark: the ids that `others` lacks, and those that only it has."""

        def compare() -> tuple[Mark, list[str], list[str]]:
            ours = self._shelves.ids()
            return self.mark, [id for id in ours if id not in others], list(others - set(ours))

        return await self._run(compare)

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
