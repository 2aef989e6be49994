"""Keeps a seed's passages in step with its files. Only a file that has changed is read again."""

import asyncio
import contextlib
import hashlib
import logging
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sqlmodel import col, select

from gateway.core.child_process import Unreadable
from gateway.features.knowledge import files
from gateway.features.knowledge.files import Found
from gateway.features.knowledge.tables import Document, Passage
from gateway.features.search import entries
from gateway.features.search.background import BackgroundJob, progress
from gateway.features.search.index import Index
from gateway.runtime.context import TurnContext, system_context
from gateway.runtime.runtime import Services
from gateway.storage.db.transaction import Tx, new_id

log = logging.getLogger(__name__)

FRESH_FOR = 2  # seconds, so that a busy seed does not walk its folders in every turn
PATIENCE = 3


class Indexer:
    """The indexer of one seed's knowledge.

    `current` is the files whose stored passages are known to match them. No others are served.
    """

    def __init__(self, services: Services, seed: str) -> None:
        self._services, self._seed = services, seed
        self._digests: dict[str, tuple[Found, str | None]] = {}
        self._places: Sequence[Path] = ()
        self._fresh_until = 0.0
        self._scanning = BackgroundJob(services, PATIENCE)
        self.current: set[str] = set()

    def start(self, ctx: TurnContext) -> None:
        places, now = ctx.seed.settings.knowledge, self._services.clock.monotonic()
        if places != self._places:
            self.current = set()
        if self._scanning.is_idle and (places != self._places or now >= self._fresh_until):
            self._places, self._fresh_until = places, now + FRESH_FOR
            self._scanning.start(partial(self._run, ctx))

    async def wait(self) -> None:
        await self._scanning.wait()

    async def _run(self, ctx: TurnContext) -> None:
        await self._scan(self._places)
        await (await index_of(ctx)).keep_up()

    async def _scan(self, places: Sequence[Path]) -> None:
        store, seed = self._services.store, self._seed
        found = await asyncio.to_thread(files.find, places, self._services.project.path.parent.resolve())
        stored = {row.file: row.digest for row in await store.read(lambda tx: tx.find(Document, seed=seed))}
        due = [name for name, file in found.items() if self._digests.get(name) != (file, stored.get(name))]
        self.current = found.keys() - due
        for name in stored.keys() - found.keys():
            await store.write(_replace, seed, name, None, ())
        with progress(f"Reading the {collection(seed)}", len(due), worth_showing=10) as advance:
            for name in due:
                self._digests[name] = found[name], await self._take_in(name, found[name], stored.get(name), places)
                self.current.add(name)
                advance(1)

    async def _take_in(self, name: str, file: Found, stored: str | None, places: Sequence[Path]) -> str | None:
        """Returns its digest, or None if it is skipped."""
        digest, texts = None, []
        try:
            data = await asyncio.to_thread(files.contents, file, places)
            if (digest := await asyncio.to_thread(lambda: hashlib.sha256(data).hexdigest())) != stored:
                text, mask = await files.text_of(file.path, data), self._services.secrets.mask
                texts = await asyncio.to_thread(lambda: files.split(Path(name).stem, mask(text)))
        except Unreadable as error:
            log.warning("%s is skipped in the %s: %s.", name, collection(self._seed), error)
            digest = None
        if digest != stored:
            await self._services.store.write(_replace, self._seed, name, digest, texts)
        return digest


@dataclass
class _Indexers:
    by_seed: dict[str, Indexer] = field(default_factory=dict)
    tidied_for: str | None = None


def collection(seed: str) -> str:
    return f"knowledge of {seed}"


async def index_of(ctx: TurnContext) -> Index[Passage]:
    return await Index.of(ctx, Passage, collection(ctx.seed.id))


async def indexer_of(ctx: TurnContext) -> Indexer:
    """It has started on whatever has changed."""
    indexers, seed = (await ctx.resource(_indexers)).by_seed, ctx.seed.id
    indexer = indexers[seed] = indexers.get(seed) or Indexer(ctx, seed)
    indexer.start(ctx)
    return indexer


async def keep_up(services: Services) -> None:
    await _drop_unwanted(services)
    for seed in services.project.seeds.values():
        if seed.settings.knowledge:
            await indexer_of(system_context(services, seed))


async def _drop_unwanted(services: Services) -> None:
    """The passages of seeds that are gone or have no `knowledge` now. It looks once for each change of settings."""
    project, indexers = services.project, await services.resource(_indexers)
    if indexers.tidied_for == project.digest:
        return
    wanted = [seed.id for seed in project.seeds.values() if seed.settings.knowledge]
    unwanted = select(Document).where(col(Document.seed).not_in(wanted))
    for row in await services.store.read(lambda tx: tx.rows(Document, unwanted)):
        await services.store.write(_replace, row.seed, row.file, None, ())
    indexers.tidied_for = project.digest


def _replace(tx: Tx, seed: str, file: str, digest: str | None, texts: Collection[str]) -> None:
    """A passage that an edit left alone keeps its row, and so its vector."""
    name, wanted = collection(seed), dict.fromkeys(texts)
    stored = {row.text: row.id for row in tx.find(Passage, collection=name, file=file)}
    if gone := [id for text, id in stored.items() if text not in wanted]:
        entries.remove(tx, Passage, col(Passage.id).in_(gone))
    entries.add(
        tx, Passage, name, [{"id": new_id(), "file": file, "text": text} for text in wanted if text not in stored]
    )
    tx.delete(Document, seed=seed, file=file)
    if digest:
        tx.insert(Document, seed=seed, file=file, digest=digest)


@contextlib.asynccontextmanager
async def _indexers(services: Services) -> AsyncIterator[_Indexers]:
    yield _Indexers()
