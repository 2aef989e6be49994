"""Searches what a seed may use. Indexes are kept in memory, and shared by all turns that have the same tools."""

import asyncio
import contextlib
import heapq
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gateway.agent.skills.skill import Skill
from gateway.config.project import Project
from gateway.core.names import is_glob
from gateway.core.tool.definition import Tool
from gateway.features.discovery.capabilities import Capability
from gateway.features.discovery.graph import Graph
from gateway.features.search.embeddings import Embedder, EmbeddingsDown, Vectors, embedder
from gateway.features.search.keywords import Keywords
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services

if TYPE_CHECKING:
    from gateway.features.discovery.semantic import Embedded

MOST_INDEXES = 64
LONGEST_QUERY = 2000
PATIENCE = 5  # seconds from when embedding begins. Turns after that go by keyword until it is done


class Match(NamedTuple):
    """A search result. `relevance` is a share of the best score before the graph adds to it."""

    capability: Capability
    relevance: float


Filter = Callable[[Capability], bool]


class Index:
    def __init__(self, capabilities: Sequence[Capability], companies: Iterable[Collection[str]] = ()) -> None:
        self.capabilities = capabilities
        self.keywords = Keywords(enumerate(capability.text for capability in capabilities))
        self._graph = Graph(capabilities, companies)

    def best(self, scores: Mapping[int, float], top: int, boost: float, wanted: Filter | None = None) -> list[Match]:
        """`scores` are by position, on any scale on which 0 is no match."""

        def is_wanted(at: int) -> bool:
            return not wanted or wanted(self.capabilities[at])

        hits = heapq.nlargest(2 * top, (at for at in scores if scores[at] > 0 and is_wanted(at)), scores.__getitem__)
        boosted = self._graph.boosted({at: scores[at] / scores[hits[0]] for at in hits}, boost)
        ranked = heapq.nlargest(top, (at for at in boosted if boosted[at] > 0 and is_wanted(at)), boosted.__getitem__)
        return [Match(self.capabilities[at], boosted[at]) for at in ranked]


@dataclass
class _Embedding:
    task: "asyncio.Task[Vectors | None]"
    patient_until: float


@dataclass
class _Entry:
    """A cached index. `embeddings` is by model."""

    index: asyncio.Task[Index]
    embeddings: dict[str, _Embedding] = field(default_factory=dict)

    def cancel(self) -> None:
        for embedding in self.embeddings.values():
            embedding.task.cancel()


@dataclass
class _Kept:
    entries: dict[object, _Entry] = field(default_factory=dict)
    vectors: "dict[str, Embedded]" = field(default_factory=dict)

    def forget(self, model: str) -> None:
        self.vectors.pop(model, None)
        for entry in self.entries.values():
            if embedding := entry.embeddings.pop(model, None):
                embedding.task.cancel()


@dataclass(frozen=True)
class Finder:
    """A search over one seed's capabilities.

    Without a `matrix` it goes by keyword. `on_outdated` is called if the model's vectors no longer fit that.
    """

    index: Index
    boost: float
    embedder: Embedder | None = None
    matrix: "Vectors | None" = None
    on_outdated: Callable[[], None] = lambda: None

    async def search(self, query: str, top: int, wanted: Filter | None = None) -> list[Match]:
        query = query.strip()[:LONGEST_QUERY]
        scores = self.index.keywords.scores(query)
        if query and self.embedder and self.matrix is not None:
            from gateway.features.discovery.semantic import fused

            with contextlib.suppress(EmbeddingsDown):
                (vector,) = await self.embedder.embed([query], query=True)
                if len(vector) == self.matrix.shape[1]:
                    scores = fused(self.matrix, vector, scores)
                else:  # another model now answers to the same name
                    self.on_outdated()
        return self.index.best(scores, top, self.boost, wanted)


async def finder(
    ctx: TurnContext, tools: Sequence[Tool], skills: Sequence[Skill] = (), patient: bool = False
) -> Finder:
    """One who is `patient` waits until everything is embedded."""
    kept, boost = await ctx.resource(_kept), ctx.seed.settings.discovery.graph_boost_factor
    entry = _entry(kept, ctx.project, tools, skills)
    index = await asyncio.shield(entry.index)
    if not (index.capabilities and (model := await embedder(ctx))):
        return Finder(index, boost)
    now, embedding = ctx.clock.monotonic(), entry.embeddings.get(model.name)
    if not embedding or (embedding.task.done() and _outcome(embedding.task) is None):
        task = asyncio.create_task(_embed(kept, model, index))
        embedding = entry.embeddings[model.name] = _Embedding(task, now + PATIENCE)
    if not embedding.task.done():
        await asyncio.wait([embedding.task], timeout=None if patient else max(embedding.patient_until - now, 0))
    return Finder(index, boost, model, _outcome(embedding.task), partial(kept.forget, model.name))


def _entry(kept: _Kept, project: Project, tools: Sequence[Tool], skills: Sequence[Skill]) -> _Entry:
    def build() -> Index:
        return Index([*map(Capability.of_tool, tools), *map(Capability.of_skill, skills)], _companies(project))

    key = (project.digest, tuple(tool.fingerprint for tool in tools), tuple(skills))
    entry = kept.entries.pop(key, None) or _Entry(asyncio.create_task(asyncio.to_thread(build)))
    kept.entries[key] = entry
    if len(kept.entries) > MOST_INDEXES:
        kept.entries.pop(next(iter(kept.entries))).cancel()
    return entry


def _companies(project: Project) -> Iterator[set[str]]:
    for seed in project.seeds.values():
        named = {"tool": seed.settings.tools, "skill": seed.settings.skills}
        yield {f"{kind}:{name}" for kind, names in named.items() for name in names if not is_glob(name)}
    for skill in project.code.skills.values():
        yield {f"tool:{name}" for name in skill.tools}


async def _embed(kept: _Kept, model: Embedder, index: Index) -> "Vectors | None":
    from gateway.features.discovery.semantic import Embedded

    with contextlib.suppress(EmbeddingsDown):
        return await kept.vectors.setdefault(model.name, Embedded()).matrix(model, index.capabilities)
    return None


def _outcome(task: "asyncio.Task[Vectors | None]") -> "Vectors | None":
    return task.result() if task.done() and not (task.cancelled() or task.exception()) else None


@contextlib.asynccontextmanager
async def _kept(services: Services) -> AsyncIterator[_Kept]:
    kept = _Kept()
    try:
        yield kept
    finally:
        for entry in kept.entries.values():
            entry.cancel()
