"""Keeps a seed's passages in step with its files. Only a file that has changed is read again."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlmodel import col, select

from gateway.config.memory import KnowledgeSource
from gateway.features.knowledge import files
from gateway.features.knowledge.files import Found, Reading
from gateway.features.knowledge.passages import Cut
from gateway.features.knowledge.tables import Document, Passage
from gateway.features.search import entries
from gateway.features.search.background import BackgroundJob, progress
from gateway.features.search.index import Index
from gateway.runtime.context import TurnContext, system_context
from gateway.runtime.runtime import Services
from gateway.storage.db.tables import Level
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.telemetry.health import KNOWLEDGE, WORKING, Condition

log = logging.getLogger(__name__)

FRESH_FOR = 2  # seconds, so that a busy seed does not walk its folders in every turn

_EMPTY = Condition(Level.WARNING, "Its knowledge holds no files.", "Add some, or correct `knowledge` in its file.")


class Indexer:
    """The indexer of one seed's knowledge.

    `current` is the files whose stored passages are known to match them. No others are served.
    """

    def __init__(self, services: Services, seed: str) -> None:
        self._services, self._seed = services, seed
        self._read: dict[str, tuple[Found, str]] = {}  # by this process, with the digest that it found
        self._sources: Sequence[KnowledgeSource] = ()
        self._fresh_until = 0.0
        self._scanning = BackgroundJob(services, services.clock.timeouts.knowledge_scan)
        self.current: dict[str, Found] = {}

    def start(self, ctx: TurnContext) -> None:
        sources, now = ctx.seed.settings.knowledge, self._services.clock.monotonic()
        if sources != self._sources:
            self.current = {}
        if self._scanning.is_idle and (sources != self._sources or now >= self._fresh_until):
            self._sources, self._fresh_until = sources, now + FRESH_FOR
            self._scanning.start(partial(self._run, ctx))

    async def wait(self) -> None:
        await self._scanning.wait()

    async def _run(self, ctx: TurnContext) -> None:
        try:
            await self._scan()
            await (await index_of(ctx)).keep_up()
        except Exception as error:  # its words may be a document's
            stopped = f"Its knowledge cannot be indexed, because of {type(error).__name__}."
            ctx.health.report(KNOWLEDGE, self._seed, Condition(Level.WARNING, stopped, "The log has more."))
            raise
        ctx.health.report(KNOWLEDGE, self._seed, WORKING if self.current else _EMPTY)

    async def _scan(self) -> None:
        store, seed = self._services.store, self._seed
        found = await asyncio.to_thread(files.find, self._sources, self._services.project.path.parent.resolve())
        stored = {row.file: row for row in await store.read(lambda tx: tx.find(Document, seed=seed))}
        self.current = {name: file for name, file in found.items() if self._is_current(file, stored.get(name))}
        due = {name: file for name, file in found.items() if name not in self.current}
        for name in stored.keys() - found.keys():
            await store.write(_remove, seed, name)
        digests = {name: row.digest for name, row in stored.items()}
        with progress(f"Reading the {collection(seed)}", len(due), worth_showing=10) as advance:
            async for name, reading in files.read(due, digests, self._services.secrets.mask):
                if reading.problem:
                    log.warning("In the %s, %s.", collection(seed), complaint(name, reading.digest, reading.problem))
                await store.write(_store, seed, name, due[name].stamp, reading)
                self._read[name], self.current[name] = (due[name], reading.digest), due[name]
                advance(1)

    def _is_current(self, file: Found, row: Document | None) -> bool:
        """A file that was skipped is tried again at each start. Another process's copy of one has another stamp."""
        if not row:
            return False
        return bool(row.digest and row.stamp == file.stamp != "") or self._read.get(row.file) == (file, row.digest)


@dataclass
class _Indexers:
    by_seed: dict[str, Indexer] = field(default_factory=dict)
    tidied_for: str | None = None


def collection(seed: str) -> str:
    return f"knowledge of {seed}"


def complaint(file: str, digest: str, problem: str) -> str:
    return f"{file} is {'read, but mind this' if digest else 'skipped'}: {problem}"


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
        await services.store.write(_remove, row.seed, row.file)
    indexers.tidied_for = project.digest


def _store(tx: Tx, seed: str, file: str, stamp: str, reading: Reading) -> None:
    if reading.passages is None:
        tx.update(Document, {"seed": seed, "file": file, "digest": reading.digest}, stamp=stamp)
        return
    _set_passages(tx, collection(seed), file, reading.passages)
    tx.delete(Document, seed=seed, file=file)
    tx.insert(Document, seed=seed, file=file, digest=reading.digest, stamp=stamp, problem=reading.problem)


def _remove(tx: Tx, seed: str, file: str) -> None:
    _set_passages(tx, collection(seed), file, ())
    tx.delete(Document, seed=seed, file=file)


def _set_passages(tx: Tx, name: str, file: str, passages: Sequence[Cut]) -> None:
    """A passage that an edit left alone keeps its row, and so its vector."""
    wanted = dict.fromkeys(passages)
    stored = {Cut(row.place, row.text): row.id for row in tx.find(Passage, collection=name, file=file)}
    if gone := [id for cut, id in stored.items() if cut not in wanted]:
        entries.remove(tx, Passage, col(Passage.id).in_(gone))
    new = [{"id": new_id(), "file": file, **cut._asdict()} for cut in wanted if cut not in stored]
    entries.add(tx, Passage, name, new)


@contextlib.asynccontextmanager
async def _indexers(services: Services) -> AsyncIterator[_Indexers]:
    yield _Indexers()
