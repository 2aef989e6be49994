"""A collection's keywords, as one process holds them."""

import heapq
from collections.abc import Sequence

from gateway.retrieval.entries import Changes, Mark
from gateway.retrieval.keywords import Keywords


class Shelves:
    """Each shelf is indexed apart, so what lies on another cannot even change a score. Use it from one thread."""

    def __init__(self) -> None:
        self.mark = Mark()
        self._keywords: dict[str, Keywords[str]] = {}

    def apply(self, since: Mark, changes: Changes) -> None:
        if since != self.mark:  # a caller that was cancelled had got there first
            return
        if changes.living is not None:
            for keywords in self._keywords.values():
                keywords.remove(keywords.held - changes.living)
        for id, shelf, text in changes.added:
            if shelf not in self._keywords:
                self._keywords[shelf] = Keywords()
            self._keywords[shelf].add(id, text)
        self.mark = changes.mark

    def ids(self, shelves: Sequence[str] | None = None) -> list[str]:
        return [id for keywords in self._on(shelves) for id in keywords.held]

    def best(self, query: str, shelves: Sequence[str] | None, count: int) -> dict[str, float]:
        first, *others = self._on(shelves) or [Keywords()]
        scores = first.scores(query, others)
        newest_first = reversed(scores)  # so that the newer wins a tie
        return {id: scores[id] for id in heapq.nlargest(count, newest_first, key=scores.__getitem__)}

    def _on(self, shelves: Sequence[str] | None) -> list[Keywords[str]]:
        names = self._keywords if shelves is None else shelves
        return [self._keywords[name] for name in names if name in self._keywords]
