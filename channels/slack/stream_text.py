"""The tree as Markdown, which is all that Slack's streams take.

A stream has no switch for mentions or previews, so this text holds no link, and nothing that Slack would take for an
address, a mention or an image. The real blocks replace it in the end.
"""

import re
from collections.abc import Iterable

from channels.markdown.plain import table_text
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

_MARKS = {"bold": "**", "italic": "*", "strike": "~~"}
_FENCE = "```"
_MARKUP = re.compile(r"[\\`*_~\[\]<>&#|]")
# The break goes in with the character after it, so that a longer text still begins with the shorter one.
_JOINT = re.compile(r"(?<=[<@])(?=\S)|(?<=:)(?=/)|(?<=\.)(?=[^\W\d])")


def stream_text(document: Document) -> str:
    """A stream can only grow, so a code block at the end is left open."""
    return _blocks(document).removesuffix(f"\n{_FENCE}")


def _blocks(document: Document) -> str:
    return "\n\n".join(map(_block, document))


def _block(block: Block) -> str:
    match block:
        case Paragraph(children):
            return _inlines(children)
        case Heading(level, children):
            return f"{'#' * level} {_inlines(children)}"
        case CodeBlock(text):
            return f"{_FENCE}\n{_code(text)}\n{_FENCE}"
        case Table():
            return _block(CodeBlock(table_text(block)))
        case Quote(blocks):
            return _hang("> ", "> ", blocks)
        case List(items, start):
            markers = ["- " if start is None else f"{start + index}. " for index in range(len(items))]
            return "\n".join(_hang(mark, " " * len(mark), item) for mark, item in zip(markers, items, strict=True))
        case Divider():
            return "---"


def _hang(first: str, rest: str, blocks: Document) -> str:
    return first + _blocks(blocks).replace("\n", f"\n{rest}")


def _inlines(inlines: Iterable[Inline]) -> str:
    return "".join(map(_inline, inlines))


def _inline(inline: Inline) -> str:
    match inline:
        case Text(text):
            return _MARKUP.sub(r"\\\g<0>", _disjointed(text))
        case Code(text):
            return f"`{_code(text)}`"
        case Styled(style, children):
            return f"{_MARKS[style]}{_inlines(children)}{_MARKS[style]}"
        case Link(_, children):
            return _inlines(children)


def _code(text: str) -> str:
    return _disjointed(text).replace("`", "\N{MODIFIER LETTER GRAVE ACCENT}")


def _disjointed(text: str) -> str:
    return _JOINT.sub("\N{ZERO WIDTH SPACE}", text)
