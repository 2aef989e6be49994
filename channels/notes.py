"""What an adapter keeps in the gateway's database."""

from collections.abc import Mapping
from typing import Protocol

CURSOR = "cursor"
"""The key for a position in the platform's events. A restore drops it, since what followed may have been answered."""


class Notes(Protocol):
    """One account's notes. Every process sees them, and a backup holds them. A failure is `Unavailable`."""

    async def recall(self, key: str) -> str | None: ...

    async def recall_all(self, prefix: str) -> Mapping[str, str]:
        """The notes whose keys start with `prefix`."""

    async def remember(self, notes: Mapping[str, str]) -> None:
        """Store all of these or none, and return once they are on disk."""


class MemoryNotes:
    """Notes that last as long as this object, for an adapter that runs without a gateway."""

    def __init__(self) -> None:
        self.kept: dict[str, str] = {}

    async def recall(self, key: str) -> str | None:
        return self.kept.get(key)

    async def recall_all(self, prefix: str) -> Mapping[str, str]:
        return {key: value for key, value in self.kept.items() if key.startswith(prefix)}

    async def remember(self, notes: Mapping[str, str]) -> None:
        self.kept.update(notes)
