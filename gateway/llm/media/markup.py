"""HTML as lines of text, with Markdown's headings and bullets."""

import re
from collections.abc import Callable, Collection

from bs4.element import NavigableString, Tag

UNSEEN = ("script", "style", "template", "svg", "iframe", "select")
_BLOCKS = (
    *("title", "p", "div", "section", "article", "header", "footer", "nav", "aside", "main", "blockquote", "pre"),
    *("table", "tr", "ul", "ol", "dt", "dd", "br", "hr", "form", "figure", "figcaption"),
)
_LINES = dict.fromkeys((*_BLOCKS, "li", *(f"h{level}" for level in range(1, 7))), "\n")
_OPENINGS = _LINES | {"li": "\n- "} | {f"h{level}": f"\n{'#' * level} " for level in range(1, 7)}
_ENDINGS = _LINES | {"td": " | ", "th": " | "}


def as_text(page: Tag, unseen: Collection[str] = UNSEEN, after_link: Callable[[Tag], str] = lambda _: "") -> str:
    """One pass that leaves the tree alone, since each edit of it takes as long as the tag has siblings."""
    pieces: list[str] = []
    # Each entry is what is still to come, and whether it is preformatted. A plain `str` is a tag's ending.
    pending: list[tuple[object, bool]] = [(page, False)]
    while pending:
        node, verbatim = pending.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:  # comments and declarations are its subclasses
            pieces.append(node.replace(" ", "\0") if verbatim else re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag) and node.name not in unseen and not node.has_attr("hidden"):
            pieces.append(_OPENINGS.get(node.name, ""))
            pending.append((after_link(node) if node.name == "a" else _ENDINGS.get(node.name, ""), False))
            pending.extend((child, verbatim or node.name == "pre") for child in reversed(node.contents))
    lines = (re.sub(" +", " ", line).strip().replace("\0", " ") for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines))
