"""One collection's vectors from one model."""

import heapq
from collections.abc import Sequence, Set
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Self

from gateway.features.search.chroma import Chroma
from gateway.features.search.embeddings import Vectors

if TYPE_CHECKING:
    from chromadb.api.models.Collection import Collection

PAGE = 5000
# Chroma's filter slows with the size of the whole collection, so it is the last resort.
FEW = 300  # are simply all compared
MOST_FETCHED = 1000  # from an unfiltered search, to be sifted


class VectorIndex:
    """One collection's vectors from one model. `held` is the ids that this process knows to be stored."""

    def __init__(self, chroma: Chroma, name: str, model: str, collection: "Collection") -> None:
        self._chroma, self._name, self._collection = chroma, name, collection
        self.model = model
        self.held: set[str] = set()

    @classmethod
    async def open(cls, chroma: Chroma, name: str, model: str) -> Self:
        index = cls(chroma, name, model, await chroma.call(partial(chroma.collection, name, model)))
        get, offset = partial(index._collection.get, limit=PAGE, include=[]), 0
        while ids := (await chroma.call(partial(get, offset=offset)))["ids"]:
            index.held.update(ids)
            offset += len(ids)
        return index

    async def lacking(self, ids: list[str]) -> list[str]:
        """On a server, another process may have stored some of them."""
        self.held.update((await self._chroma.call(partial(self._collection.get, ids, include=[])))["ids"])
        return [id for id in ids if id not in self.held]

    async def add(self, ids: list[str], vectors: Vectors) -> None:
        await self._chroma.call(partial(self._collection.upsert, ids, vectors))
        self.held.update(ids)

    async def remove(self, ids: Sequence[str]) -> None:
        self.held.difference_update(ids)
        for start in range(0, len(ids), PAGE):
            await self._chroma.call(partial(self._collection.delete, list(ids[start : start + PAGE])))

    async def drop_other_models(self) -> None:
        await self._chroma.call(partial(self._chroma.drop, self._name, self._collection))

    async def drop(self) -> None:
        await self._chroma.call(partial(self._chroma.drop, self._name))

    async def nearest(self, query: Vectors, among: Sequence[str], count: int) -> dict[str, float]:
        """Cosines, the highest first."""
        return await self._chroma.call(partial(self._nearest, query, among, count))

    async def vectors(self, ids: Sequence[str]) -> Vectors:
        return await self._chroma.call(partial(self._vectors, ids))

    def _vectors(self, ids: Sequence[str]) -> Vectors:
        import numpy as np

        found = self._collection.get(list(set(ids)), include=["embeddings"])
        return np.asarray(found["embeddings"], np.float32)[[found["ids"].index(id) for id in ids]]

    def _nearest(self, query: Vectors, among: Sequence[str], count: int) -> dict[str, float]:
        if not (wanted := self.held.intersection(among)):
            return {}
        if len(wanted) <= FEW:
            stored = self._vectors(ids := list(wanted))
            if stored.shape[1] != query.shape[1]:
                raise ValueError("the stored vectors have another dimension")
            return dict(heapq.nlargest(count, zip(ids, (stored @ query[0]).tolist(), strict=True), key=itemgetter(1)))
        if (fetched := 2 * count * len(self.held) // len(wanted)) <= MOST_FETCHED:
            sifted = [hit for hit in self._query(query, fetched, None) if hit[0] in wanted]
            if len(sifted) >= count:
                return dict(sifted[:count])
        return dict(self._query(query, count, wanted))

    def _query(self, query: Vectors, count: int, ids: Set[str] | None) -> list[tuple[str, float]]:
        found = self._collection.query(query, ids=list(ids) if ids else None, n_results=count, include=["distances"])
        (distances,) = found["distances"] or [[]]
        return [(id, 1 - distance) for id, distance in zip(found["ids"][0], distances, strict=True)]
