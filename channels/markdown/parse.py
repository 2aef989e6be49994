"""Markdown to the tree. Whatever the tree has no node for stays as text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

from channels.markdown.links import addresses, defuse
from channels.markdown.runs import Mark, Run, Target, nest, spelled_out
from channels.markdown.tree import Block, CodeBlock, Divider, Document, Heading, Inline, List, Paragraph, Quote, Table

if TYPE_CHECKING:
    from markdown_it.token import Token

__all__ = ["addresses", "parse"]

_STYLES: dict[str, Mark] = {"strong": "bold", "em": "italic", "s": "strike"}
_CLICKABLE = re.compile(r"https?://[^\s/]|mailto:\S", re.IGNORECASE)
_UNSAFE_IN_ADDRESS = re.compile(r'[\s\x00-\x1f<>"`\\]')
_LANGUAGE = re.compile(r"[\w+#.-]{0,32}")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(markdown: str, links: frozenset[str] | None = None) -> Document:
    """With `links` given, every other address is shown as code, which cannot be clicked."""
    from channels.markdown.tokens import readers

    tokens = readers.parser.parse(_SURROGATE.sub("\ufffd", markdown))
    return _Builder(tokens, links).blocks()


class _Builder:
    def __init__(self, tokens: list[Token], links: frozenset[str] | None) -> None:
        self._tokens = iter(tokens)
        self._links = links

    def blocks(self) -> Document:
        return tuple(self._block(token) for token in _until_closed(self._tokens))

    def _block(self, token: Token) -> Block:
        match token.type:
            case "paragraph_open":
                return Paragraph(self._inlines())
            case "heading_open":
                return Heading(int(token.tag[1]), self._inlines())
            case "blockquote_open":
                return Quote(self.blocks())
            case "bullet_list_open" | "ordered_list_open":
                start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
                return List(tuple(self.blocks() for _item in _until_closed(self._tokens)), start)
            case "table_open":
                return self._table()
            case "hr":
                return Divider()
            case _:
                return _code_block(token)

    def _table(self) -> Table:
        rows = [self._row() for _section in _until_closed(self._tokens) for _row in _until_closed(self._tokens)]
        alignments = tuple(str(cell.attrs.get("style", "")).removeprefix("text-align:") for cell, _ in rows[0])
        return Table(tuple(tuple(text for _, text in row) for row in rows), alignments)

    def _row(self) -> list[tuple[Token, Paragraph]]:
        return [(cell, Paragraph(self._inlines())) for cell in _until_closed(self._tokens)]

    def _inlines(self) -> tuple[Inline, ...]:
        (inline,) = _until_closed(self._tokens)
        runs = self._runs(iter(inline.children or ()), ())
        return nest(runs if self._links is None else defuse(runs, self._links))

    def _runs(self, tokens: Iterator[Token], marks: tuple[Mark, ...]) -> list[Run]:
        """Reads to the end of the current link, if any. Styles are kept on a stack, since they nest without limit."""
        runs: list[Run] = []
        stack = [marks]
        for token in tokens:
            marks = stack[-1]
            if token.type == "link_close":
                break
            if token.type in ("link_open", "image"):
                runs += self._link(token, tokens if token.nesting else iter(token.children or ()), marks)
            elif token.nesting > 0:
                style = _STYLES[token.tag]
                stack.append(marks if style in marks else (*marks, style))
            elif token.nesting < 0:
                stack.pop()
            else:
                runs.append(Run("\n" if token.tag == "br" else token.content, marks, token.type == "code_inline"))
        return runs

    def _link(self, token: Token, inside: Iterator[Token], marks: tuple[Mark, ...]) -> list[Run]:
        url = str(token.attrs.get("href") or token.attrs.get("src") or "")
        title = [Run(f" ({token.attrs['title']})", marks)] if "title" in token.attrs else []
        nested = any(isinstance(mark, Target) for mark in marks)
        if _CLICKABLE.match(url) and not nested and (self._links is None or url in self._links):
            marks = (*marks, Target(_UNSAFE_IN_ADDRESS.sub(lambda found: quote(found[0]), url)))
            label = self._runs(inside, marks)
            return (label if any(run.text.strip() for run in label) else [Run(url, marks)]) + title
        label = self._runs(inside, marks)
        return (spelled_out(label, " ".join(url.split()), marks) if url else label) + title


def _until_closed(tokens: Iterator[Token]) -> Iterator[Token]:
    """The children of the block just opened. The caller reads each child to its end before it asks for the next."""
    for token in tokens:
        if token.nesting < 0:
            return
        yield token


def _code_block(token: Token) -> CodeBlock:
    info, text = token.info.strip(), token.content.removesuffix("\n")
    return CodeBlock(text, info) if _LANGUAGE.fullmatch(info) else CodeBlock(f"{info}\n{text}".removesuffix("\n"))
