"""markdown-it, set up so that it drops no text and leaves addresses as they were written."""

import re
import threading

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence, paragraph, table
from markdown_it.rules_block.table import escapedSplit, getLine

DEEPEST_BLOCK = 12
LONGEST_EARLY_ADDRESS = 500
MARKUP_AFTER_ADDRESS = re.compile(r"\*\*|~~|`")
_END_OF_ADDRESS = re.compile(rf"\s|{MARKUP_AFTER_ADDRESS.pattern}")


class _Linkifier(LinkifyIt):  # type: ignore[misc]
    def pretest(self, text: str) -> bool:
        """Its own looks for bare domains too, which is slow. Only a scheme or an e-mail address makes a link here."""
        return ":" in text or "@" in text

    def match_at_start(self, text: str) -> object:
        """Stops at closing markup, which would otherwise count as part of the path."""
        # A longer address is left to the later pass over plain text, which reads each character only once.
        end = _END_OF_ADDRESS.search(text[:LONGEST_EARLY_ADDRESS] + "\n")
        if end is None or end.start() == LONGEST_EARLY_ADDRESS:
            return None
        return super().match_at_start(text[: end.start()])


class _Parser(MarkdownIt):
    """Every link is reported verbatim: the tree builder decides which of them may be clicked."""

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Stops nesting before markdown-it's own limit, at which it would skip the rest of the text."""
    return state.level >= DEEPEST_BLOCK and (fence(state, start, end, silent) or paragraph(state, start, end, silent))


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Cells beyond the header's width, which GFM discards, join the last cell of their row."""
    first = len(state.tokens)
    if not table(state, start, end, silent):
        return False
    surplus: list[str] = []
    for index, token in enumerate(state.tokens[first:], first):
        if token.type == "tr_open" and token.map:
            surplus = escapedSplit(getLine(state, token.map[0]).strip().removeprefix("|"))[::-1]
        elif token.type == "inline" and surplus:
            surplus.pop()
        elif token.type == "tr_close":
            state.tokens[index - 2].content += "".join(f" | {cell.strip()}" for cell in surplus[::-1] if cell.strip())
    return True


class _Readers(threading.local):
    """A pair for each thread, because a linkifier keeps state between its calls."""

    def __init__(self) -> None:
        # Guessing at bare domains would make links of file.py and README.md.
        self.linkifier = _Linkifier({"//": None, "ftp:": None}, {"fuzzy_link": False})
        self.parser = _Parser("commonmark", {"html": False, "linkify": True})
        self.parser.linkify = self.linkifier
        self.parser.enable(["table", "strikethrough", "linkify"])
        # A line such as "[Note]: restart" would vanish as the definition of a link.
        self.parser.disable("reference")
        self.parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})
        self.parser.block.ruler.before("table", "too_deep", _too_deep)


readers = _Readers()
