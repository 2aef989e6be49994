"""Ranks a fixed list of capabilities."""

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gateway.discovery.capabilities import Capability
from gateway.discovery.graph import Graph
from gateway.retrieval.keywords import Keywords


class Match(NamedTuple):
    """`relevance` is a share of the best score before the graph adds to it."""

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
