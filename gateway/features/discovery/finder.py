"""Searches what a seed may use. Indexes are kept in memory, and shared by all turns that have the same tools."""

import asyncio
import contextlib
import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gateway.agent.skills.skill import Skill
from gateway.config.project import Project
from gateway.core.names import is_glob
from gateway.core.tool.definition import Tool
from gateway.features.discovery.capabilities import Capability
from gateway.features.search.embeddings import Embedder, EmbeddingsDown, Vectors, embedder
from gateway.features.search.keywords import Keywords
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services

DEPENDS_ON = 1.0
COMPOSED_WITH = 0.5
PER_SHARED_TAG = 0.3
SAME_CATEGORY = 0.1
LARGEST_GROUP = 20  # a longer list says nothing about any two of its members
LARGEST_CATEGORY = 8
if TYPE_CHECKING:
    from gateway.features.discovery.semantic import Embedded

MOST_INDEXES = 64
LONGEST_QUERY = 2000
PATIENCE = 5  # seconds from when embedding begins. Turns after that go by keyword until it is done


class Graph:
    """The links between capabilities.

    Capabilities are known by their position. Each of `groups` is ids that one seed or skill names together.
    """

    def __init__(self, capabilities: Sequence[Capability], groups: Iterable[Collection[str]]) -> None:
        self._capabilities = capabilities
        self._weights: dict[int, dict[int, float]] = defaultdict(dict)
        self._companions: dict[int, set[int]] = defaultdict(set)
        self._tagged: dict[str, list[int]] = defaultdict(list)
        positions = {capability.id: at for at, capability in enumerate(capabilities)}
        categories: dict[object, list[int]] = defaultdict(list)
        for at, capability in enumerate(capabilities):
            for name in capability.requires:
                if (needed := positions.get(f"tool:{name}")) is not None:
                    self._link((at, needed), DEPENDS_ON)
            for tag in set(capability.tags):
                self._tagged[tag].append(at)
            if capability.category:
                categories[capability.kind, capability.category].append(at)
        for group in groups:
            if len(group) <= LARGEST_GROUP:
                self._link({positions[id] for id in group if id in positions}, COMPOSED_WITH)
        for members in categories.values():
            if len(members) <= LARGEST_CATEGORY:
                self._link(members, SAME_CATEGORY)

    def neighbours(self, at: int) -> dict[int, float]:
        """With the weight of the heaviest edge to each."""
        weights = dict(self._weights.get(at, {}))
        shared = Counter(other for tag in set(self._capabilities[at].tags) for other in self._tagged[tag])
        for other, count in shared.items():
            if count >= 2 and other != at:
                weights[other] = max(weights.get(other, 0), PER_SHARED_TAG * count)
        return weights

    def boosted(self, hits: Mapping[int, float], factor: float) -> dict[int, float]:
        """Each gains from its strongest neighbour alone, so that a crowd of poor hits cannot outvote a good one."""
        gains: dict[int, float] = defaultdict(float)
        for at, score in hits.items():
            for other, weight in self.neighbours(at).items():
                if other in hits or other in self._companions.get(at, ()):
                    gains[other] = max(gains[other], score * factor * weight)
        return {at: hits.get(at, 0) + gains.get(at, 0) for at in (*hits, *gains)}

    def _link(self, members: Collection[int], weight: float) -> None:
        for one, other in itertools.permutations(members, 2):
            self._weights[one][other] = max(weight, self._weights[one].get(other, 0))
            if weight >= COMPOSED_WITH:
                self._companions[one].add(other)


class Match(NamedTuple):
    """A search result. `relevance` is a share of the best score before the graph adds to it."""

    capability: Capability
    relevance: float


Filter = Callable[[Capability], bool]


class Index:
    def __init__(self, capabilities: Sequence[Capability], groups: Iterable[Collection[str]] = ()) -> None:
        self.capabilities = capabilities
        self.keywords = Keywords(enumerate(capability.text for capability in capabilities))
        self._graph = Graph(capabilities, groups)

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
        return Index([*map(Capability.of_tool, tools), *map(Capability.of_skill, skills)], _listed_together(project))

    key = (project.digest, tuple(tool.fingerprint for tool in tools), tuple(skills))
    entry = kept.entries.pop(key, None) or _Entry(asyncio.create_task(asyncio.to_thread(build)))
    kept.entries[key] = entry
    if len(kept.entries) > MOST_INDEXES:
        kept.entries.pop(next(iter(kept.entries))).cancel()
    return entry


def _listed_together(project: Project) -> Iterator[set[str]]:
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
