"""Messages for a terminal, as pieces of styled text. No piece holds a control character."""

from collections.abc import Iterable, Iterator

from channels.content import Card, Fact, Reply
from channels.markdown.plain import inline_text, plain
from channels.markdown.tree import Block, Code, CodeBlock, Heading, Inline, Link, Paragraph, Styled
from gateway.core.text import visible

Piece = tuple[str, str]
"""A style in prompt_toolkit's words, and a text."""

QUIET, CODE = "ansibrightblack", "ansicyan"
_TONES = {"waiting": "ansiyellow", "good": "ansigreen", "bad": "ansired", "neutral": ""}


def piece(style: str, text: str) -> Piece:
    return style, visible(text)


def reply_pieces(reply: Reply) -> list[Piece]:
    return [each for block in reply.document() for each in (("", "\n\n"), *_block(block))][1:]


def card_pieces(card: Card, footer: str) -> list[Piece]:
    """Every line stands behind a bar, so no text in the card can pass for something outside it."""
    tone = _TONES[card.tone]
    rows: list[list[Piece]] = [
        [piece(f"bold {tone}", card.title)],
        [piece("bold", card.summary or "")],
        *([piece("", f"  {_label(fact)}"), piece(CODE, _hanging(fact))] for fact in card.arguments),
        *map(_context_row, card.context),
        [piece(tone, card.status)],
        [piece("bold", footer)],
    ]
    return _behind_bar(rows, tone)


def status_pieces(card: Card, before: Card | None) -> list[Piece]:
    """With the lines that came with the new status, such as why a call failed."""
    tone, news = _TONES[card.tone], [fact for fact in card.context if before and fact not in before.context]
    return _behind_bar([[piece(tone, f"{card.title}: {card.status}")], *map(_context_row, news)], tone)


def _behind_bar(rows: list[list[Piece]], tone: str) -> list[Piece]:
    pieces: list[Piece] = []
    for row in (row for row in rows if row[-1][1]):
        pieces += [(tone, "\n│ "), *((style, text.replace("\n", "\n│ ")) for style, text in row)]
    return [(tone, "│ "), *pieces[1:]]


def _context_row(fact: Fact) -> list[Piece]:
    return [piece(QUIET, _label(fact)), piece("", _hanging(fact))]


def _label(fact: Fact) -> str:
    """The remark comes before the value, which could otherwise end in one of its own."""
    return f"{fact.name} ({fact.remark}): " if fact.remark else f"{fact.name}: "


def _hanging(fact: Fact) -> str:
    """The lines of a long value are indented, or they could pass for facts of their own."""
    return f"\n{fact.value}".replace("\n", "\n      ") if "\n" in fact.value else fact.value


def _block(block: Block) -> Iterator[Piece]:
    if isinstance(block, Paragraph | Heading):
        yield from _inlines(block.children, "bold" if isinstance(block, Heading) else "")
    else:
        yield piece(CODE if isinstance(block, CodeBlock) else "", plain((block,)))


def _inlines(nodes: Iterable[Inline], style: str) -> Iterator[Piece]:
    for node in nodes:
        if isinstance(node, Styled):
            yield from _inlines(node.children, f"{style} {node.style}")
        else:
            own = CODE if isinstance(node, Code) else "underline" if isinstance(node, Link) else ""
            yield piece(f"{style} {own}", inline_text((node,)))
