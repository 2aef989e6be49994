"""Which capabilities belong together, and how that lifts them in a ranking."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from gateway.features.discovery.capabilities import Capability

DEPENDS_ON = 1.0
COMPOSED_WITH = 0.5
PER_SHARED_TAG = 0.3
SAME_CATEGORY = 0.1
LARGEST_COMPANY = 20  # a longer list says nothing about any two of its members
LARGEST_CATEGORY = 8


class Graph:
    """The links between capabilities.

    Capabilities are known by their position. Each of `companies` is ids that one seed or skill names together.
    """

    def __init__(self, capabilities: Sequence[Capability], companies: Iterable[Collection[str]]) -> None:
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
        for company in companies:
            if len(company) <= LARGEST_COMPANY:
                self._link({positions[id] for id in company if id in positions}, COMPOSED_WITH)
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
