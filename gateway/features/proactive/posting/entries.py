"""An item of a feed, whatever the feed's format."""

import hashlib
from typing import NamedTuple


class Entry(NamedTuple):
    """An item of a feed. All of it is plain text, and any part may be empty."""

    id: str
    title: str
    link: str
    body: str

    @property
    def story(self) -> str:
        """A digest that is the same in every feed that carries this item."""
        return _digest(f"{self.title}::{self.link or self.body}")

    @property
    def marks(self) -> tuple[str, ...]:
        """The item is old if any of these has been seen: some feeds correct their titles, and others change ids."""
        return (self.story, _digest(self.id)) if self.id else (self.story,)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
