"""The tree as HTML. Every tag is written here, and `Markup.format` escapes whatever is put into one."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, repeat
from typing import assert_never

from markupsafe import Markup, escape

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

_STYLE_TAGS = {"bold": "strong", "italic": "em", "strike": "s"}
_SCHEMES = ("http://", "https://", "mailto:")
_PAGE_HEADINGS = 2  # h1 and h2 belong to the page around a message
_joined = Markup().join


def document_html(document: Document) -> Markup:
    return _joined(map(_block, document))


def tag(name: str, inside: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(name, inside)


def _block(block: Block) -> Markup:
    match block:
        case Paragraph():
            return tag("p", _inlines(block.children))
        case Heading():
            return tag(f"h{min(block.level + _PAGE_HEADINGS, 6)}", _inlines(block.children))
        case CodeBlock():
            return tag("pre", tag("code", block.text))
        case Quote():
            return tag("blockquote", document_html(block.blocks))
        case List():
            items = _joined(tag("li", document_html(item)) for item in block.items)
            return (
                tag("ul", items) if block.start is None else Markup('<ol start="{}">{}</ol>').format(block.start, items)
            )
        case Table():
            rows = (_row("td" if index else "th", row, block.alignments) for index, row in enumerate(block.rows))
            return Markup('<div class="table"><table>{}</table></div>').format(_joined(rows))
        case Divider():
            return Markup("<hr>")
    assert_never(block)


def _row(cell_tag: str, cells: Iterable[Paragraph], alignments: Iterable[str]) -> Markup:
    return tag("tr", _joined(map(partial(_cell, cell_tag), cells, chain(alignments, repeat("")))))


def _cell(name: str, cell: Paragraph, alignment: str) -> Markup:
    """A class, since a page's Content-Security-Policy may forbid a style."""
    attribute = Markup(' class="{}"').format(alignment) if alignment else ""
    return Markup("<{0}{1}>{2}</{0}>").format(name, attribute, _inlines(cell.children))


def _inlines(nodes: Iterable[Inline]) -> Markup:
    return _joined(map(_inline, nodes))


def _inline(node: Inline) -> Markup:
    match node:
        case Text():
            return escape(node.text)
        case Code():
            return tag("code", node.text)
        case Styled():
            return tag(_STYLE_TAGS[node.style], _inlines(node.children))
        case Link():
            return link(node.url, _inlines(node.children))
    assert_never(node)


def link(url: str | None, label: Markup) -> Markup:
    if not url or not url.lower().startswith(_SCHEMES):
        return label
    return Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">{1}</a>').format(url, label)
