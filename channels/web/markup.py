"""Replies and cards as HTML. Every tag is written here, and `Markup.format` escapes whatever is put into one."""

from collections.abc import Iterable, Sequence
from typing import assert_never

from markupsafe import Markup, escape

from channels.content import Button, Card, Fact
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
_DIFF_TAGS = {"+": "ins", "-": "del"}
_SCHEMES = ("http://", "https://", "mailto:")
_PAGE_HEADINGS = 2  # h1 and h2 belong to the page around a message
_joined = Markup().join


def document_html(document: Document) -> Markup:
    return _joined(map(_block, document))


def card_html(card: Card) -> Markup:
    parts = (
        _tag("h3", card.title),
        Markup('<p class="summary">{}</p>').format(card.summary) if card.summary else "",
        _facts("arguments", card.arguments),
        _facts("context", card.context),
        _tag("details", _tag("summary", "Details") + _facts("details", card.details)) if card.details else "",
        Markup('<p class="status">{}</p>').format(card.status),
        Markup('<div class="buttons">{}</div>').format(_joined(map(_button, card.buttons))) if card.buttons else "",
    )
    return Markup('<section class="card {}">{}</section>').format(card.tone, _joined(parts))


def _tag(name: str, inside: str) -> Markup:
    return Markup("<{0}>{1}</{0}>").format(name, inside)


def _block(block: Block) -> Markup:
    match block:
        case Paragraph():
            return _tag("p", _inlines(block.children))
        case Heading():
            return _tag(f"h{min(block.level + _PAGE_HEADINGS, 6)}", _inlines(block.children))
        case CodeBlock():
            return _tag("pre", _tag("code", block.text))
        case Quote():
            return _tag("blockquote", document_html(block.blocks))
        case List():
            items = _joined(_tag("li", document_html(item)) for item in block.items)
            return (
                _tag("ul", items)
                if block.start is None
                else Markup('<ol start="{}">{}</ol>').format(block.start, items)
            )
        case Table():
            rows = (_row("td" if index else "th", row) for index, row in enumerate(block.rows))
            return Markup('<div class="table"><table>{}</table></div>').format(_joined(rows))
        case Divider():
            return Markup("<hr>")
    assert_never(block)


def _row(cell_tag: str, cells: Iterable[Paragraph]) -> Markup:
    return _tag("tr", _joined(_tag(cell_tag, _inlines(cell.children)) for cell in cells))


def _inlines(nodes: Iterable[Inline]) -> Markup:
    return _joined(map(_inline, nodes))


def _inline(node: Inline) -> Markup:
    match node:
        case Text():
            return escape(node.text)
        case Code():
            return _tag("code", node.text)
        case Styled():
            return _tag(_STYLE_TAGS[node.style], _inlines(node.children))
        case Link():
            return _link(node.url, _inlines(node.children))
    assert_never(node)


def _link(url: str | None, label: Markup) -> Markup:
    if not url or not url.lower().startswith(_SCHEMES):
        return label
    return Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">{1}</a>').format(url, label)


def _facts(kind: str, facts: Sequence[Fact]) -> Markup:
    rows = _joined(_tag("dt", fact.name) + _tag("dd", _value(fact)) for fact in facts)
    return Markup('<dl class="{}">{}</dl>').format(kind, rows) if facts else Markup()


def _value(fact: Fact) -> Markup:
    """`bdi` keeps right-to-left text from reordering what stands beside it."""
    text = _diff(fact.value) if fact.language == "diff" else escape(fact.value)
    remark = _tag("small", fact.remark) if fact.remark else ""
    return _link(fact.link, _tag("bdi", text) if fact.quoted else text) + remark


def _diff(text: str) -> Markup:
    lines = text.split("\n")
    return Markup("\n").join(_tag(_DIFF_TAGS[line[0]], line) if line[:1] in _DIFF_TAGS else line for line in lines)


def _button(button: Button) -> Markup:
    return Markup('<button type="button" class="{0.style}" data-press="{0.value}">{0.label}</button>').format(button)
