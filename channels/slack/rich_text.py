"""The tree as a rich_text block. Its text elements are literal, so nothing is escaped and nothing can ping."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from channels.markdown.plain import DIVIDER, inline_text, table_text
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
from channels.slack.api import Json

DEEPEST_INDENT = 6

Prose = Paragraph | Heading | Divider


def rich_text(document: Document) -> Json:
    elements = list(_elements(document, indent=0, quoted=False))
    return {"type": "rich_text", "elements": elements or [_section((), "rich_text_section")]}


def _elements(blocks: Iterable[Block], indent: int, quoted: bool) -> Iterator[Json]:
    """Slack's elements do not nest: depth is an indent, and a quote around a list or code is a border."""
    for is_prose, run in groupby(blocks, key=lambda block: isinstance(block, Prose)):
        if is_prose:
            yield _section(run, "rich_text_quote" if quoted else "rich_text_section")
            continue
        for block in run:
            match block:
                case CodeBlock(text):
                    yield _preformatted(text, quoted)
                case Table():
                    yield _preformatted(table_text(block), quoted)
                case Quote(inner):
                    yield from _elements(inner, indent, quoted=True)
                case List():
                    yield from _list(block, indent, quoted)


def _list(block: List, indent: int, quoted: bool) -> Iterator[Json]:
    """An item holds only prose. Anything else in it interrupts the list, which then resumes at the next number."""
    sections: list[Json] = []
    for count, item in enumerate(block.items, 1):
        lead = next((index for index, child in enumerate(item) if not isinstance(child, Prose)), len(item))
        sections.append(_section(item[:lead], "rich_text_section"))
        if item[lead:] or count == len(block.items):
            style: Json = {"style": "bullet"}
            if block.start is not None:
                style = {"style": "ordered", "offset": max(block.start - 1 + count - len(sections), 0)}
            position = {"indent": min(indent, DEEPEST_INDENT), "border": int(quoted)}
            yield {"type": "rich_text_list", **style, **position, "elements": sections}
            yield from _elements(item[lead:], indent + 1, quoted)
            sections = []


def _preformatted(text: str, quoted: bool) -> Json:
    return {"type": "rich_text_preformatted", "border": int(quoted), "elements": [_text(text or " ")]}


def _section(blocks: Iterable[Block], kind: str) -> Json:
    elements: list[Json] = []
    for block in blocks:
        if elements:
            elements.append(_text("\n\n"))
        match block:
            case Paragraph(children):
                elements += _spans(children, ())
            case Heading(_, children):
                elements += _spans(children, ("bold",))
            case Divider():
                elements.append(_text(DIVIDER))
    return {"type": kind, "elements": elements or [_text(" ")]}


def _spans(inlines: Iterable[Inline], styles: tuple[str, ...]) -> Iterator[Json]:
    for inline in inlines:
        match inline:
            case Text(text) if text:
                yield _text(text, styles)
            case Code(text) if text:
                yield _text(text, (*styles, "code"))
            case Styled(style, children):
                yield from _spans(children, (*styles, style))
            case Link(url, children):
                yield _text(inline_text(children) or url, styles) | {"type": "link", "url": url}


def _text(text: str, styles: tuple[str, ...] = ()) -> Json:
    element: Json = {"type": "text", "text": text}
    return element | {"style": dict.fromkeys(styles, True)} if styles else element
