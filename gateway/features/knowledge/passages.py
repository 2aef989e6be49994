"""Cutting a document into passages that each make sense alone."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gateway.core.child_process import Unreadable
from gateway.llm.media.sections import Section

LONGEST = 900  # characters, which is about what the local embedding model reads
LONGEST_ROW = 4000
LONGEST_HEADING = 80
MOST_PASSAGES = 20_000

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r"[ \t]*(```|~~~)")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")
_TABLE = re.compile(r"^(\|.*)\n\|[-:| ]+(?:\n\|.*)*", re.MULTILINE)


class Cut(NamedTuple):
    """A passage that is not stored yet."""

    place: str
    text: str


class _Table(NamedTuple):
    header: str
    start: int  # of what is below the header
    end: int


def split(title: str, sections: Sequence[Section]) -> list[Cut]:
    """Each begins with a line of the title, its sheet, and the headings that it stands under."""
    found: list[Cut] = []
    for section in sections:
        sheet = [section.place.removeprefix("sheet ")] if section.place.startswith("sheet ") else []
        for headings, body in [([], section.text)] if section.header else _under_headings(section.text):
            path = " > ".join(each[:LONGEST_HEADING] for each in _named(title, [*sheet, *headings]))
            found += (Cut(section.place, f"{path}\n{piece}") for piece in _pieces(body, section.header))
    if len(found) > MOST_PASSAGES:
        raise Unreadable(f"it has more than {MOST_PASSAGES:,} passages, so split it")
    return found


def _named(title: str, headings: Sequence[str]) -> Sequence[str]:
    return headings if headings and headings[0].casefold() == title.casefold() else (title, *headings)


def _under_headings(text: str) -> Iterator[tuple[list[str], str]]:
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


def _pieces(text: str, header: str) -> Iterator[str]:
    """One that begins below a table's header row repeats it. With a `header`, all of the text is one table."""
    tables = deque(_Table(each[1], each.end(1), each.end()) for each in _TABLE.finditer(text))
    if header:
        tables = deque([_Table(header, text.find(header) + len(header), len(text))])
    start = 0
    while start < len(text):
        while tables and tables[0].end <= start:
            tables.popleft()
        end = _end(text, start, tables)
        if piece := text[start:end].strip():
            yield f"{tables[0].header[:LONGEST]}\n{piece}" if tables and tables[0].start <= start else piece
        start = end


def _end(text: str, start: int, tables: Iterable[_Table]) -> int:
    """At the widest break in the passage's second half, but never inside a row of ordinary length."""
    if (end := start + LONGEST) >= len(text):
        return end
    breaks = ((text.rfind(mark, start + LONGEST // 2, end), mark) for mark in _BREAKS)
    end = next((at + len(mark) for at, mark in breaks if at >= 0), end)
    table = next((each for each in tables if each.end > end), None)
    if not table or table.start > end or text[end - 1] == "\n":
        return end
    if (row := text.rfind("\n", start, end)) > start:
        return row + 1
    return text.find("\n", end, start + LONGEST_ROW) + 1 or (len(text) if len(text) < start + LONGEST_ROW else end)
