"""Keeps a collection's vectors in step with its rows. Whatever fails here, a search goes on by keyword."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from gateway.core.errors import Reported
from gateway.features.search.background import BackgroundJob, progress
from gateway.features.search.chroma import open_chroma
from gateway.features.search.embeddings import (
    BATCH,
    PAUSE,
    Embedder,
    EmbeddingsDown,
    TextRefused,
    Vectors,
)
from gateway.features.search.entries import Mark
from gateway.features.search.rows import Rows
from gateway.features.search.tables import Entry
from gateway.features.search.vectors import VectorIndex
from gateway.runtime.runtime import Services
from gateway.storage.db.tables import Level
from gateway.storage.telemetry.health import VECTORS, Condition

log = logging.getLogger(__name__)


class SemanticIndex:
    """A collection's vector search.

    Vectors serve only when every entry that can have one has, since an entry without would lose to any that has.
    """

    def __init__(self, services: Services, rows: Rows[Entry]) -> None:
        self._services, self._rows = services, rows
        self._vectors: VectorIndex | None = None
        self._filled: tuple[str, Mark] | None = None
        self._filling = BackgroundJob(services, services.clock.timeouts.vector_fill)
        self._paused_until = 0.0
        self._failing = False
        self._only_model = ""
        self._refused: set[str] = set()

    def fill(self, embedder: Embedder) -> None:
        """Start on whatever is missing, in the background."""
        if (
            self._filling.is_idle
            and not self._is_current(embedder)
            and self._services.clock.monotonic() >= self._paused_until
        ):
            self._filling.start(partial(self._fill, embedder))

    async def nearest(self, embedder: Embedder, query: str, among: Sequence[str], count: int) -> dict[str, float]:
        """Empty if vectors cannot serve just now."""
        await self._filling.wait()
        if not (vectors := self._vectors) or not self._filled or self._filled[0] != embedder.name:
            return {}
        try:
            vector = await embedder.embed([query], query=True)
            async with asyncio.timeout(self._services.clock.timeouts.vector_query):
                return await vectors.nearest(vector, among, count)
        except EmbeddingsDown:
            return {}
        except Exception as error:  # Chroma's errors have no common base
            self._failed(error)
            return {}

    async def of(self, ids: Sequence[str]) -> "Vectors | None":
        await self._filling.wait()
        try:
            return await self._vectors.vectors(ids) if self._vectors and self._vectors.held.issuperset(ids) else None
        except Exception as error:
            self._failed(error)
            return None

    def _is_current(self, embedder: Embedder) -> bool:
        return self._filled == (embedder.name, self._rows.mark)

    async def _fill(self, embedder: Embedder) -> None:
        try:
            while not self._is_current(embedder):
                self._filled = None
                self._filled = (embedder.name, await self._catch_up(embedder))
            self._failing = False
            self._services.health.forget(VECTORS, "Chroma")
        except (EmbeddingsDown, Reported):
            pass
        except Exception as error:
            self._failed(error)

    async def _catch_up(self, embedder: Embedder) -> Mark:
        rows, vectors = self._rows, self._vectors
        if not vectors or vectors.model != embedder.name:
            chroma = await self._services.resource(open_chroma)
            vectors = self._vectors = await VectorIndex.open(chroma, rows.name, embedder.name)
            self._refused = set()
        await rows.refresh()  # after the store's ids were read, or one that another process just added would seem gone
        mark, missing, gone = await rows.compare(vectors.held | self._refused)
        self._refused.difference_update(gone)
        await vectors.remove(gone)
        with progress(f"Embedding the {rows.name}", len(missing), worth_showing=2 * BATCH) as advance:
            for start in range(0, len(missing), BATCH):
                batch = missing[start : start + BATCH]
                if entries := await rows.read(await vectors.lacking(batch)):
                    await self._add(vectors, embedder, entries)
                advance(len(batch))
        if self._only_model != embedder.name:  # last, so that a model that turns out not to work has cost nothing
            await vectors.drop_other_models()
            self._only_model = embedder.name
        return mark

    async def _add(self, vectors: VectorIndex, embedder: Embedder, entries: Sequence[Entry]) -> None:
        """A batch that is refused is halved, until the entries to blame stand alone."""
        try:
            await vectors.add([row.id for row in entries], await embedder.embed([row.text for row in entries]))
        except TextRefused:
            if half := len(entries) // 2:
                await self._add(vectors, embedder, entries[:half])
                await self._add(vectors, embedder, entries[half:])
            else:
                self._refused.add(id := entries[0].id)
                log.warning("%s in the %s is refused by the embedder, so only keywords find it.", id, self._rows.name)

    def _failed(self, error: Exception) -> None:
        """Nothing that was known of the store is trusted after this, since it may have been emptied or replaced."""
        vectors, self._vectors, self._filled = self._vectors, None, None
        self._paused_until = self._services.clock.monotonic() + PAUSE
        if not self._failing:
            cause = self._services.secrets.mask(str(error)[:300] or type(error).__name__)
            log.warning("Search in the %s is by keyword alone while the vector store fails: %s", self._rows.name, cause)
        self._failing = True
        why = f"Search is by keyword alone, since the store fails with {type(error).__name__}."
        fix = "Check `chroma` in gateway.yaml, or the disk of `data_dir`. The log has more."
        self._services.health.report(VECTORS, "Chroma", Condition(Level.WARNING, why, fix))
        if vectors and "dimension" in str(error):  # another model now answers to the same name
            self._services.spawn(vectors.drop())
