"""A document as text: what the reader is given, and what it gives back."""

from collections.abc import Iterable
from typing import NamedTuple


class Source(NamedTuple):
    """A file to read. One from the web also has its address, and the type and charset that its server gave."""

    name: str
    data: bytes
    url: str = ""
    mime: str = ""
    charset: str = ""


class Section(NamedTuple):
    """A part of a document, in Markdown.

    `place` is such as `page 2`, `slide 3` or `sheet Costs`. `header` is the line that names a CSV file's columns.
    """

    text: str
    place: str = ""
    header: str = ""


class Document(NamedTuple):
    """What was read of a file. Each of `caveats` is for its sender, and ends the sentence "About X: …"."""

    sections: list[Section]
    caveats: list[str]

    @property
    def text(self) -> str:
        return "\n\n".join(f"[{each.place}]\n{each.text}" if each.place else each.text for each in self.sections)

    @property
    def text_with_caveats(self) -> str:
        """For a tool's result, where there is no sender to tell."""
        return "".join(f"[About this file: {each}]\n" for each in self.caveats) + self.text


def first(sections: Iterable[Section], characters: int) -> list[Section]:
    """Those with text, up to that length. No later one is even parsed."""
    kept = []
    for section in sections:
        if section.text.strip():
            kept.append(section._replace(text=section.text[:characters].replace("\0", "")))  # Postgres has no NUL
            if (characters := characters - len(section.text)) <= 0:
                break
    return kept
