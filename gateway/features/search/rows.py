"""A collection's rows, and this process's copy of their keywords and their order."""

import asyncio
import heapq
from collections.abc import Callable, Iterable, Sequence, Set
from concurrent.futures import Executor
from functools import partial
from typing import Generic, TypeVar

from gateway.features.search import entries
from gateway.features.search.entries import Changes, Mark
from gateway.features.search.keywords import Keywords
from gateway.features.search.tables import Entry
from gateway.features.search.timeline import Timeline
from gateway.storage.db.store import Store

E = TypeVar("E", bound=Entry, covariant=True)
T = TypeVar("T")


class Partitions:
    """A keyword index and a timeline for each partition.

    Each partition is indexed apart, so what lies on another cannot even change a score. Use it from one thread.
    """

    def __init__(self) -> None:
        self.mark = Mark()
        self._keywords: dict[str, Keywords[str]] = {}
        self._timelines: dict[str, Timeline] = {}

    def apply(self, since: Mark, changes: Changes) -> None:
        if since != self.mark:  # a caller that was cancelled had got there first
            return
        if changes.living is not None:
            for keywords in self._keywords.values():
                keywords.remove(keywords.held - changes.living)
            for timeline in self._timelines.values():
                timeline.keep_only(changes.living)
        for id, partition, text, moment in changes.added:
            if partition not in self._keywords:
                self._keywords[partition], self._timelines[partition] = Keywords(), Timeline()
            self._keywords[partition].add(id, text)
            if moment:
                self._timelines[partition].add(id, text, moment)
        self.mark = changes.mark

    def ids(self, partitions: Sequence[str] | None = None) -> list[str]:
        return [id for keywords in self._on(partitions) for id in keywords.held]

    def best(self, query: str, partitions: Sequence[str] | None, count: int) -> dict[str, float]:
        first, *others = self._on(partitions) or [Keywords()]
        scores = first.scores(query, others)
        newest_first = reversed(scores)  # so that the newer wins a tie
        return {id: scores[id] for id in heapq.nlargest(count, newest_first, key=scores.__getitem__)}

    def timelines(self, partitions: Sequence[str] | None) -> list[Timeline]:
        names = self._timelines if partitions is None else partitions
        return [self._timelines[name] for name in names if name in self._timelines]

    def _on(self, partitions: Sequence[str] | None) -> list[Keywords[str]]:
        names = self._keywords if partitions is None else partitions
        return [self._keywords[name] for name in names if name in self._keywords]


class Rows(Generic[E]):
    """A collection's rows and their keyword index.

    `thread` does all the work on keywords and timelines, in order and off the event loop.
    For `partitions`, None means all.
    """

    def __init__(self, store: Store, thread: Executor, table: type[E], name: str) -> None:
        self._store, self._thread, self._table, self.name = store, thread, table, name
        self._partitions, self._refreshing = Partitions(), asyncio.Lock()

    @property
    def mark(self) -> Mark:
        return self._partitions.mark

    async def refresh(self) -> None:
        """Take in what any process has written. It is one small query if that is nothing."""
        async with self._refreshing:
            while True:
                seen = self.mark
                changes = await self._store.read(entries.changes, self._table, self.name, seen)
                if changes.mark != seen:
                    await self._run(partial(self._partitions.apply, seen, changes))
                if changes.is_all and self.mark == changes.mark:
                    return

    async def read(self, ids: Iterable[str]) -> list[E]:
        wanted = tuple(ids)
        return await self._store.read(lambda tx: tx.find(self._table, id=wanted)) if wanted else []

    async def ids(self, partitions: Sequence[str] | None) -> list[str]:
        return await self._run(partial(self._partitions.ids, partitions))

    async def best(self, query: str, partitions: Sequence[str] | None, count: int) -> dict[str, float]:
        return await self._run(partial(self._partitions.best, query, partitions, count))

    async def on_timelines(self, partitions: Sequence[str] | None, work: Callable[[list[Timeline]], T]) -> T:
        return await self._run(lambda: work(self._partitions.timelines(partitions)))

    async def compare(self, others: Set[str]) -> tuple[Mark, list[str], list[str]]:
        """As of a mark: the ids that `others` lacks, and those that only it has."""

        def compare() -> tuple[Mark, list[str], list[str]]:
            ours = self._partitions.ids()
            return self.mark, [id for id in ours if id not in others], list(others - set(ours))

        return await self._run(compare)

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
