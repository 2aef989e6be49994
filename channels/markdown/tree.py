"""The tree. It has no node for HTML, images, mentions or buttons, so no text can ask for one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Text:
    """Literal text. Shown exactly as it is, line breaks included. It is never markup and notifies nobody."""

    text: str


@dataclass(frozen=True, slots=True)
class Code:
    """One line in a fixed font. Unlike `Text`, an address in it cannot be clicked."""

    text: str


@dataclass(frozen=True, slots=True)
class Styled:
    style: Literal["bold", "italic", "strike"]
    children: tuple[Inline, ...]


@dataclass(frozen=True, slots=True)
class Link:
    """A link. `url` is http, https or mailto."""

    url: str
    children: tuple[Inline, ...]


@dataclass(frozen=True, slots=True)
class Paragraph:
    children: tuple[Inline, ...]


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    children: tuple[Inline, ...]


@dataclass(frozen=True, slots=True)
class CodeBlock:
    text: str
    language: str = ""


@dataclass(frozen=True, slots=True)
class Quote:
    blocks: Document


@dataclass(frozen=True, slots=True)
class List:
    """A list. Numbered from `start`, or bulleted if that is None."""

    items: tuple[Document, ...]
    start: int | None = None


@dataclass(frozen=True, slots=True)
class Table:
    """A table. The first row is the header. `alignments` has "left", "center", "right" or "" for each column."""

    rows: tuple[tuple[Paragraph, ...], ...]
    alignments: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Divider:
    pass


Inline = Text | Code | Styled | Link
Block = Paragraph | Heading | CodeBlock | Quote | List | Table | Divider
Document = tuple[Block, ...]
