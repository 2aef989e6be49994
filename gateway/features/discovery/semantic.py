"""Scores by meaning. Only a seed with embeddings loads this, and numpy with it."""

import asyncio
from collections.abc import Mapping, Sequence

import numpy as np

from gateway.features.discovery.capabilities import Capability
from gateway.features.search.embeddings import Embedder, Vectors

# Chosen on the tuning half of benchmarks/discovery.py.
VIEW_WEIGHTS = np.array([1, 1, 0.5], np.float32)
KEYWORD_WEIGHT = 0.17

AT_A_TIME = 20
MOST_KEPT = 20_000


class Embedded:
    """One model's vectors, kept so that a reload or a forged tool embeds only what is new."""

    def __init__(self) -> None:
        self._vectors: dict[Capability, Vectors] = {}
        self._embedding = asyncio.Lock()

    async def matrix(self, embedder: Embedder, capabilities: Sequence[Capability]) -> Vectors:
        """A row for each, less what they all have in common: that would favour those that are described vaguely."""
        rows = []
        for start in range(0, len(capabilities), AT_A_TIME):
            rows += await self._rows(embedder, capabilities[start : start + AT_A_TIME])
        stacked = np.stack(rows)
        return _of_length_one(stacked - stacked.mean(axis=0) if len(rows) > 1 else stacked)

    async def _rows(self, embedder: Embedder, capabilities: Sequence[Capability]) -> list[Vectors]:
        async with self._embedding:
            if len(self._vectors) > MOST_KEPT:
                self._vectors.clear()
            if new := [capability for capability in capabilities if capability not in self._vectors]:
                views = await embedder.embed([view for capability in new for view in capability.views])
                blended = VIEW_WEIGHTS @ views.reshape(len(new), len(VIEW_WEIGHTS), -1)
                self._vectors.update(zip(new, _of_length_one(blended), strict=True))
            return [self._vectors[capability] for capability in capabilities]


def fused(matrix: Vectors, query: Vectors, by_keyword: Mapping[int, float]) -> dict[int, float]:
    """The weighted sum of z-scores, for those above the average."""
    keywords = np.zeros(len(matrix), np.float32)
    keywords[list(by_keyword)] = list(by_keyword.values())
    similarities = np.einsum("ij,j->i", matrix, query)  # `@` would wake BLAS's threads, which spin for longer than this
    scores = KEYWORD_WEIGHT * _in_deviations(keywords) + (1 - KEYWORD_WEIGHT) * _in_deviations(similarities)
    return {at: score for at, score in enumerate(scores.tolist()) if score > 0} or dict(by_keyword)


def _in_deviations(scores: Vectors) -> Vectors:
    return np.asarray((scores - scores.mean()) / max(float(scores.std()), 1e-6), np.float32)


def _of_length_one(rows: Vectors) -> Vectors:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6), np.float32)
