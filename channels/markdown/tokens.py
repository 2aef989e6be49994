"""markdown-it, set up so that it drops no text and leaves addresses as they were written."""

import re
import threading
import unicodedata
from collections.abc import Callable

from linkify_it import LinkifyIt
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence, paragraph, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

DEEPEST_BLOCK = 12
LONGEST_EARLY_ADDRESS = 500
MARKUP_AFTER_ADDRESS = re.compile(r"\*\*|~~|`")
_SCHEME = re.compile(r"(?<![a-z0-9+.-])https?\Z", re.IGNORECASE)
_END_OF_ADDRESS = re.compile(rf"\s|{MARKUP_AFTER_ADDRESS.pattern}")

_InlineRule = Callable[[StateInline, bool], bool]


class _Linkifier(LinkifyIt):
    def pretest(self, text: str) -> bool:
        """markdown-it asks this before it searches a text. Only a scheme or an e-mail address makes a link here."""
        return ":" in text or "@" in text


class _Parser(MarkdownIt):
    """The Markdown parser.

    Every link is reported verbatim: the tree builder decides which of them may be clicked.
    """

    def validateLink(self, url: str) -> bool:  # noqa: N802
        return True

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        return link


def _web_address(state: StateInline, silent: bool) -> bool:
    """Takes an address before `_` or `*` in it can be read as emphasis. markdown-it's own rule needs linkify-it 2."""
    if state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    if not (scheme := _SCHEME.search(state.pending[-len(" https") :])):
        return False
    start = state.pos - len(scheme[0])
    # Closing markup would count as part of the path. A longer address is left to the later pass over plain text.
    text = state.src[start : min(start + LONGEST_EARLY_ADDRESS, state.posMax)]
    text = _END_OF_ADDRESS.split(text, maxsplit=1)[0]
    if len(text) == LONGEST_EARLY_ADDRESS or not (link := readers.linkifier.match_at_start(text)):
        return False
    address = link.raw.rstrip("*")
    if not silent:
        state.pending = state.pending.removesuffix(scheme[0])
        opening = state.push("link_open", "a", 1)
        opening.attrs, opening.markup, opening.info = {"href": address}, "linkify", "auto"
        state.push("text", "", 0).content = address
        state.push("link_close", "a", -1)
    state.pos = start + len(address)
    return True


def _beside_cjk(rule: _InlineRule) -> _InlineRule:
    """CommonMark wants a space outside `**` when punctuation is inside it. Chinese, Japanese and Korean have none."""

    def tokenize(state: StateInline, silent: bool) -> bool:
        start, first = state.pos, len(state.delimiters)
        if not rule(state, silent):
            return False
        before, after = (
            state.src[start - 1] if start else " ",
            state.src[state.pos] if state.pos < state.posMax else " ",
        )
        if state.src[start] != "_" and (_is_cjk(before) or _is_cjk(after)):
            for delimiter in state.delimiters[first:]:
                delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
        return True

    return tokenize


def _is_cjk(character: str) -> bool:
    return unicodedata.east_asian_width(character) in ("W", "F", "H")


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
    """The parsers in use. A pair for each thread, because both fill their caches on first use."""

    def __init__(self) -> None:
        # Guessing at bare domains would make links of file.py and README.md.
        self.linkifier = _Linkifier().set({"fuzzy_link": False, "url_auth": True}).add("//", None).add("ftp:", None)
        self.parser = _Parser("commonmark", {"html": False, "linkify": True})
        self.parser.linkify = self.linkifier
        self.parser.enable(["table", "strikethrough", "linkify"])
        # A line such as "[Note]: restart" would vanish as the definition of a link.
        self.parser.disable("reference")
        self.parser.inline.ruler.at("linkify", _web_address)
        self.parser.inline.ruler.at("emphasis", _beside_cjk(emphasis.tokenize))
        self.parser.inline.ruler.at("strikethrough", _beside_cjk(strikethrough.tokenize))
        self.parser.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})
        self.parser.block.ruler.before("table", "too_deep", _too_deep)


readers = _Readers()
