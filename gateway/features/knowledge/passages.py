"""A document, cut into passages that each make sense alone."""

import re
from collections.abc import Iterator, Sequence

from gateway.core.child_process import Unreadable

LONGEST = 900  # characters, which is about what the local embedding model reads
LONGEST_HEADING = 80
MOST_PASSAGES = 20_000

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r"[ \t]*(```|~~~)")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def split(title: str, text: str) -> list[str]:
    """Each begins with a line of the title and the headings that it stands under."""
    found = [
        f"{' > '.join(each[:LONGEST_HEADING] for each in _named(title, headings))}\n{piece}"
        for headings, body in _sections(text)
        for piece in _pieces(body)
    ]
    if len(found) > MOST_PASSAGES:
        raise Unreadable(f"it has more than {MOST_PASSAGES:,} passages, so split it")
    return found


def _named(title: str, headings: Sequence[str]) -> Sequence[str]:
    return headings if headings and headings[0].casefold() == title.casefold() else (title, *headings)


def _sections(text: str) -> Iterator[tuple[list[str], str]]:
    headings: dict[int, str] = {}
    lines: list[str] = []
    fence = None
    for line in text.split("\n"):
        if (mark := _FENCE.match(line)) and fence in (None, mark[1]):
            fence = None if fence else mark[1]
        if fence or not (heading := _HEADING.match(line)):
            lines.append(line)
            continue
        yield list(dict.fromkeys(headings.values())), _body(lines, headings, len(heading[1]))
        headings = {level: each for level, each in headings.items() if level < len(heading[1])}
        headings[len(heading[1])], lines = heading[2].strip(), []
    yield list(dict.fromkeys(headings.values())), _body(lines, headings, 0)


def _body(lines: Sequence[str], headings: dict[int, str], next_level: int) -> str:
    """A heading with nothing at all under it may be a comment or a short note, so it is its own text."""
    deepest = max(headings, default=0)
    return "\n".join(lines).strip() or (headings[deepest] if deepest and next_level <= deepest else "")


def _pieces(text: str) -> Iterator[str]:
    """Each ends at the widest break in its second half."""
    start = 0
    while start < len(text):
        end = start + LONGEST
        if end < len(text):
            breaks = ((text.rfind(mark, start + LONGEST // 2, end), mark) for mark in _BREAKS)
            end = next((at + len(mark) for at, mark in breaks if at >= 0), end)
        if piece := text[start:end].strip():
            yield piece
        start = end
