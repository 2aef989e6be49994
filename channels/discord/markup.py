"""Writes the Markdown tree in Discord's dialect."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from channels.markdown.plain import inline_text, table_text
from channels.markdown.tree import (
    Block,
    Code,
    CodeBlock,
    Divider,
    Document,
    Heading,
    Inline,
    Link,
    List,
    Paragraph,
    Quote,
    Styled,
    Table,
    Text,
)

ZERO_WIDTH_SPACE = "\u200b"
DEEPEST_HEADING = 3

_MARKS = {"bold": "**", "italic": "*", "strike": "~~"}
# A colon would start an emoji, or a link in which the backslashes show.
_SPECIAL = re.compile(r"[\\*_~`|\[\]<]|:(?!\s)|@(?=everyone|here)")
_STARTS_A_BLOCK = re.compile(r"^([^\S\n]*(?:\d+(?=\.(?!\S))|(?=[-#>])))", re.MULTILINE)
_LANGUAGE = re.compile(r"[A-Za-z0-9_+#-]{1,20}")
_UNFIT_FOR_A_LABEL = re.compile(r"://|[\[\]\n]")


class _Line(NamedTuple):
    """A line of output. A `fenced` one is a whole code block, in which an indent or a quote mark would show."""

    text: str
    fenced: bool = False


def markup(document: Document) -> str:
    return "\n".join(line.text for line in _blocks(document, quoted=False))


def _blocks(document: Document, quoted: bool) -> Iterator[_Line]:
    for index, block in enumerate(document):
        if index:
            yield _Line("")
        yield from _block(block, quoted)


def _block(block: Block, quoted: bool) -> Iterator[_Line]:
    match block:
        case Paragraph(children):
            yield from map(_Line, _inlines(children).split("\n"))
        case Heading():
            yield from map(_Line, _heading(block).split("\n"))
        case CodeBlock(text, language):
            yield _fence(text, language)
        case Table():
            yield _fence(table_text(block), "")
        case Quote(blocks):
            # Discord has one level of quotes.
            for line in _blocks(blocks, quoted=True):
                yield line if quoted or line.fenced else _Line(f"> {line.text}")
        case List(items, start):
            for index, item in enumerate(items):
                yield from _item("- " if start is None else f"{start + index}. ", item, quoted)
        case Divider():
            yield _Line("─" * 12)


def _heading(heading: Heading) -> str:
    if heading.level > DEEPEST_HEADING:
        return _inlines((Styled("bold", heading.children),))
    title = _inlines(heading.children).strip()
    return f"{'#' * heading.level} {title}" if title else ""


def _item(marker: str, item: Document, quoted: bool) -> Iterator[_Line]:
    lines = [line for block in item for line in _block(block, quoted)]
    if not lines or lines[0].fenced:
        lines.insert(0, _Line(ZERO_WIDTH_SPACE))
    yield _Line(marker + lines[0].text)
    for line in lines[1:]:
        yield line if line.fenced else _Line(" " * len(marker) + line.text)


def _fence(text: str, language: str) -> _Line:
    # Discord has neither longer fences nor escapes in code.
    inert = re.sub(r"`{3,}", lambda run: ZERO_WIDTH_SPACE.join(run[0]), text)
    tag = language if _LANGUAGE.fullmatch(language) else ""
    return _Line(f"```{tag}\n{inert if inert.strip() else inert + ZERO_WIDTH_SPACE}\n```", fenced=True)


def _inlines(inlines: tuple[Inline, ...], styles: frozenset[str] = frozenset()) -> str:
    pieces: list[str] = []
    for piece in filter(None, (_inline(inline, styles) for inline in inlines)):
        if pieces and piece[0] in "*~`" and pieces[-1].endswith(piece[0]):
            pieces.append(ZERO_WIDTH_SPACE)  # or two marks would be read as one
        pieces.append(piece)
    return "".join(pieces)


def _inline(inline: Inline, styles: frozenset[str]) -> str:
    match inline:
        case Text(text):
            return _STARTS_A_BLOCK.sub(r"\1\\", _SPECIAL.sub(r"\\\g<0>", text))
        case Code(text):
            # A backtick is written between two spans, where it can be escaped.
            return "\\`".join(f"`{span}`" if span else "" for span in text.split("`"))
        case Styled(style, children):
            inner = _inlines(children, styles | {style})
            return inner if style in styles else _wrapped(inner, _MARKS[style])
        case Link():
            return _link(inline, styles)


def _wrapped(text: str, mark: str) -> str:
    """A mark counts only next to a word, so spaces stay outside."""
    core = text.strip()
    return text.replace(core, f"{mark}{core}{mark}", 1) if core else text


def _link(link: Link, styles: frozenset[str]) -> str:
    url = quote(link.url, safe="%/:?#@!$&'()+,;=[]")
    label, words = _inlines(link.children, styles), inline_text(link.children).strip()
    if not words or link.url in (words, f"mailto:{words}"):
        return f"<{url}>"
    if url.startswith("mailto:") or _UNFIT_FOR_A_LABEL.search(words):
        return f"{label} (<{url}>)"
    return f"[{label}](<{url.replace('(', '%28').replace(')', '%29')}>)"
