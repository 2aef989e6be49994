"""The tree as text with no markup."""

from collections.abc import Iterable
from itertools import zip_longest
from unicodedata import combining, east_asian_width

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
    Table,
    Text,
)

DIVIDER = "———"
WIDEST_PADDED_CELL = 40


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def plain(document: Document) -> str:
    return "\n\n".join(map(_block_text, document))


def inline_text(inlines: Iterable[Inline]) -> str:
    """A link's address follows its label, unless the label is the address."""
    return "".join(map(_node_text, inlines))


def table_text(table: Table) -> str:
    """Columns that line up in a fixed font. A very long cell sticks out, rather than widen every row."""
    rows = [[inline_text(cell.children) for cell in row] for row in table.rows]
    widths = [min(max(map(_width, column)), WIDEST_PADDED_CELL) for column in zip_longest(*rows, fillvalue="")]
    lines = [
        " | ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False)).rstrip()
        for row in rows
    ]
    return "\n".join([*lines[:1], "-+-".join("-" * width for width in widths), *lines[1:]])


def item_marker(block: List, index: int) -> str:
    return "• " if block.start is None else f"{block.start + index}. "


def _node_text(node: Inline) -> str:
    if isinstance(node, Text | Code):
        return node.text
    label = inline_text(node.children)
    if isinstance(node, Link) and label not in (node.url, node.url.removeprefix("mailto:")):
        return f"{label} ({node.url})"
    return label


def _block_text(block: Block) -> str:
    match block:
        case Paragraph() | Heading():
            return inline_text(block.children)
        case CodeBlock():
            return block.text
        case Quote():
            return "> " + plain(block.blocks).replace("\n", "\n> ")
        case List():
            return "\n".join(_item_text(item_marker(block, index), item) for index, item in enumerate(block.items))
        case Table():
            return table_text(block)
        case Divider():
            return DIVIDER


def _item_text(marker: str, item: Document) -> str:
    return marker + "\n".join(map(_block_text, item)).replace("\n", "\n" + " " * len(marker))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(char) in "WF" else not combining(char) for char in text)
