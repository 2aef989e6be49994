"""Search in a collection, by keyword and by meaning. Every search asks SQL first, so none is ever stale."""

import asyncio
import contextlib
import heapq
import math
from collections.abc import AsyncIterator, Mapping, Sequence, Set
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, Self, TypeVar

from gateway.features.search.embeddings import LONGEST_TEXT, embedder
from gateway.features.search.keywords import terms
from gateway.features.search.periods import Period, periods
from gateway.features.search.rows import E, Rows
from gateway.features.search.semantic import SemanticIndex
from gateway.features.search.tables import Entry
from gateway.features.search.timeline import Timeline, speakers_in, without_speakers
from gateway.runtime.context import TurnContext, system_context
from gateway.runtime.runtime import Services

K = TypeVar("K")

KEYWORD_WEIGHT = 0.25

CANDIDATES = 40
CANDIDATES_IN_CONTEXT = 300  # a weak match still counts beside a strong one
LEAST_SIMILARITY = 0.2
CHANCE_SIMILARITY, FEW_TEXTS, MANY_TEXTS = 0.1, 30, 1000  # what chance adds for each tenfold between the two


def fuse(keywords: Mapping[K, float], similarities: Mapping[K, float]) -> dict[K, float]:
    """The best first, with 1 for it and down to 0 for the rest. Either argument may be empty.

    The order is that of the weighted sum of z-scores. A text that `similarities` lacks counts as its least similar.
    """
    keys = list({**similarities, **keywords})
    least = min(similarities.values(), default=0.0)
    by_word = _in_deviations([keywords.get(key, 0.0) for key in keys])
    by_meaning = _in_deviations([max(similarities.get(key, least), 0.0) for key in keys])
    sums = [KEYWORD_WEIGHT * a + (1 - KEYWORD_WEIGHT) * b for a, b in zip(by_word, by_meaning, strict=True)]
    best = max(sums, default=0.0) or 1.0
    return {key: score / best for key, score in sorted(zip(keys, sums, strict=True), key=lambda pair: -pair[1])}


def _in_deviations(scores: Sequence[float]) -> list[float]:
    """The mean is left in: it changes no order, and with it a near tie of two texts still looks like one."""
    mean = sum(scores) / (len(scores) or 1)
    deviation = math.sqrt(sum((score - mean) ** 2 for score in scores) / (len(scores) or 1))
    return [score / (deviation if deviation > 1e-6 else 1.0) for score in scores]


@dataclass(frozen=True)
class Hit(Generic[E]):
    """A search result. The best of a search scores 1."""

    row: E
    score: float

    def rank(self) -> tuple[float, int]:
        """A sort key: the best first, and the newer of two that tie."""
        return -self.score, -self.row.position


@dataclass
class _Open:
    thread: ThreadPoolExecutor
    collections: dict[str, tuple[Rows[Any], SemanticIndex]] = field(default_factory=dict)


class Index(Generic[E]):
    def __init__(self, ctx: TurnContext, rows: Rows[E], meanings: SemanticIndex) -> None:
        self._ctx, self._rows, self._meanings = ctx, rows, meanings

    @classmethod
    async def of(cls, ctx: TurnContext, table: type[E], name: str) -> Self:
        """The process has one copy of each collection, which all turns share."""
        opened = await ctx.resource(_open)
        if name not in opened.collections:
            rows = Rows(ctx.store, opened.thread, table, name)
            opened.collections[name] = rows, SemanticIndex(ctx, rows)
        return cls(ctx, *opened.collections[name])

    async def keep_up(self) -> None:
        """Keywords are current when this returns, and vectors follow in the background."""
        await self._rows.refresh()
        # Indexing serves everyone, so it is not charged to whoever happens to be asking.
        if self._rows.mark.added and (model := await embedder(system_context(self._ctx, self._ctx.seed))):
            self._meanings.fill(model)

    async def search(
        self, query: str, partitions: Sequence[str] | None, count: int, in_context: bool = False
    ) -> list[Hit[E]]:
        """Those that share a word with `query`, or are near it in meaning. The best come first.

        `in_context` adds what was said around them, and is stricter about whether anything is near at all.
        """
        await self.keep_up()
        if len(query) > LONGEST_TEXT:  # the question in a long message is at one end or the other
            query = f"{query[: LONGEST_TEXT // 4]} {query[-LONGEST_TEXT // 2 :]}"
        if not query.strip() or not (among := await self._rows.ids(partitions)):
            return []
        speakers = await self._rows.on_timelines(partitions, partial(speakers_in, query))
        when = periods(query, self._ctx.project.local_time(self._ctx.clock.now()))
        pool = max(CANDIDATES_IN_CONTEXT if in_context or speakers or when else CANDIDATES, count)
        similarities, keywords = await asyncio.gather(
            self._nearest(without_speakers(query, speakers), among, pool), self._rows.best(query, partitions, pool)
        )
        matches = set(keywords)
        if not in_context or speakers or beats_chance(similarities, len(among)):
            matches.update(id for id, similarity in similarities.items() if similarity >= LEAST_SIMILARITY)
        if not matches:
            return []
        rank = partial(_ranked, fuse(keywords, similarities), matches, speakers, when, in_context)
        scores = await self._rows.on_timelines(partitions, rank)
        rows = await self._rows.read(heapq.nlargest(count, scores, key=scores.__getitem__))
        best = max((scores[row.id] for row in rows), default=0.0) or 1.0
        return sorted((Hit(row, scores[row.id] / best) for row in rows), key=Hit.rank)

    async def likeness(self, some: Sequence[Entry], others: Sequence[Entry]) -> list[float]:
        """For each of `some`, its cosine with the nearest of `others`: of their vectors, or else of their words."""
        if not (some and others):
            return [0.0] * len(some)
        vectors = await self._meanings.of([row.id for row in (*some, *others)])
        if vectors is None:
            return await asyncio.to_thread(_likeness_of_words, some, others)
        return [float(cosine) for cosine in (vectors[: len(some)] @ vectors[len(some) :].T).max(axis=1)]

    async def _nearest(self, query: str, among: Sequence[str], count: int) -> dict[str, float]:
        model = await embedder(self._ctx)
        return await self._meanings.nearest(model, query, among, count) if model else {}


def beats_chance(similarities: Mapping[K, float], texts: int) -> bool:
    """The more texts there are, the nearer one of them comes to a query that has nothing to do with any."""
    tenfolds = math.log10(min(max(texts, FEW_TEXTS), MANY_TEXTS) / FEW_TEXTS)
    return max(similarities.values(), default=0.0) >= LEAST_SIMILARITY + CHANCE_SIMILARITY * tenfolds


def _ranked(
    fused: Mapping[str, float],
    matches: Set[str],
    speakers: Set[str],
    when: Sequence[Period],
    in_context: bool,
    timelines: Sequence[Timeline],
) -> dict[str, float]:
    scores = {id: score for id, score in fused.items() if id in matches}
    for timeline in timelines:
        if in_context:
            scores |= {id: fused.get(id, 0.0) for id in timeline.during(when)}
            scores |= timeline.with_neighbours(fused, matches)
        scores |= timeline.favoured(scores, speakers, when)
    return scores


def _likeness_of_words(some: Sequence[Entry], others: Sequence[Entry]) -> list[float]:
    ours, theirs = ([set(terms(row.text)) for row in rows] for rows in (some, others))
    return [max(len(a & b) / math.sqrt(len(a) * len(b) or 1) for b in theirs) for a in ours]


@contextlib.asynccontextmanager
async def _open(services: Services) -> AsyncIterator[_Open]:
    thread = ThreadPoolExecutor(1, "keywords")
    try:
        yield _Open(thread)
    finally:
        thread.shutdown(wait=False, cancel_futures=True)
