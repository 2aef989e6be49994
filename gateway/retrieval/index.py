"""Search in a collection, by keyword and by meaning. Every search asks SQL first, so none is ever stale."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Generic, Self

from gateway.retrieval.embeddings import LONGEST_TEXT, Embedder, embedder
from gateway.retrieval.fusion import fuse
from gateway.retrieval.keywords import terms
from gateway.retrieval.meanings import Meanings
from gateway.retrieval.rows import E, Rows
from gateway.runtime import Runtime
from gateway.scene import Scene, backstage
from gateway.store.tables.memories import Entry

KEEP_UP_EVERY = 60
CANDIDATES = 40
LEAST_SIMILARITY = 0.2


@dataclass(frozen=True)
class Hit(Generic[E]):
    """The best of a search scores 1."""

    row: E
    score: float


@dataclass
class _Open:
    thread: ThreadPoolExecutor
    collections: dict[str, tuple[Rows[Any], Meanings]] = field(default_factory=dict)


class Index(Generic[E]):
    def __init__(self, scene: Scene, rows: Rows[E], meanings: Meanings) -> None:
        self._scene, self._rows, self._meanings = scene, rows, meanings

    @classmethod
    async def of(cls, scene: Scene, table: type[E], name: str) -> Self:
        """The process has one copy of each collection, which all scenes share."""
        runtime = scene.runtime
        opened = await runtime.part(_open)
        if name not in opened.collections:
            rows = Rows(runtime.store, opened.thread, table, name)
            opened.collections[name] = rows, Meanings(runtime, rows)
        return cls(scene, *opened.collections[name])

    async def keep_up(self) -> None:
        """Keywords are current when this returns, and vectors follow in the background."""
        await self._rows.refresh()
        # Indexing serves everyone, so it is not charged to whoever happens to be asking.
        if self._rows.mark.added and (model := await embedder(backstage(self._scene.runtime, self._scene.seed))):
            self._meanings.fill(model)

    async def search(self, query: str, shelves: Sequence[str] | None, count: int) -> list[Hit[E]]:
        """Those that share a word with `query`, or are near it in meaning. The best come first."""
        await self.keep_up()
        if len(query) > LONGEST_TEXT:  # the question in a long message is at one end or the other
            query = f"{query[: LONGEST_TEXT // 4]} {query[-LONGEST_TEXT // 2 :]}"
        if not query.strip():
            return []
        pool = max(CANDIDATES, count)
        similarities, keywords = await asyncio.gather(
            self._nearest(await embedder(self._scene), query, shelves, pool), self._rows.best(query, shelves, pool)
        )
        scores = fuse(keywords, similarities)
        best = [id for id in scores if id in keywords or similarities[id] >= LEAST_SIMILARITY][:count]
        rows = {row.id: row for row in await self._rows.read(best)}
        return [Hit(rows[id], scores[id]) for id in best if id in rows]

    async def likeness(self, some: Sequence[Entry], others: Sequence[Entry]) -> list[float]:
        """For each of `some`, its cosine with the nearest of `others`: of their vectors, or else of their words."""
        if not (some and others):
            return [0.0] * len(some)
        vectors = await self._meanings.of([row.id for row in (*some, *others)])
        if vectors is None:
            return await asyncio.to_thread(_likeness_of_words, some, others)
        return [float(cosine) for cosine in (vectors[: len(some)] @ vectors[len(some) :].T).max(axis=1)]

    async def _nearest(
        self, model: Embedder | None, query: str, shelves: Sequence[str] | None, count: int
    ) -> dict[str, float]:
        among = await self._rows.ids(shelves) if model else []
        return await self._meanings.nearest(model, query, among, count) if model and among else {}


def _likeness_of_words(some: Sequence[Entry], others: Sequence[Entry]) -> list[float]:
    ours, theirs = ([set(terms(row.text)) for row in rows] for rows in (some, others))
    return [max(len(a & b) / math.sqrt(len(a) * len(b) or 1) for b in theirs) for a in ours]


@contextlib.asynccontextmanager
async def _open(runtime: Runtime) -> AsyncIterator[_Open]:
    thread = ThreadPoolExecutor(1, "keywords")
    try:
        yield _Open(thread)
    finally:
        thread.shutdown(wait=False, cancel_futures=True)
