"""Finding a seed's documents, reading them as text, and cutting them into passages that each make sense alone."""

import asyncio
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gateway.config.memory import DOCUMENT_SUFFIXES
from gateway.core.child_process import Unreadable, in_child
from gateway.llm.media.documents import plain_text

LARGEST_TEXT = 5_000_000
LARGEST_PDF = 50_000_000
PDF_SECONDS = 120
LONGEST = 900  # characters, which is about what the local embedding model reads
LONGEST_HEADING = 80
MOST_PASSAGES = 20_000

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r"[ \t]*(```|~~~)")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class Found(NamedTuple):
    """A file on disk. It is equal to an earlier one if the file has not been touched since."""

    path: Path
    size: int
    changed: tuple[int, int]


def find(places: Sequence[Path], project: Path) -> dict[str, Found]:
    """By the name that each is cited under: its path from the project's folder."""
    found = {}
    for place in places:
        for path in _documents(place) if place.is_dir() else [place]:
            name = os.fsencode(os.path.relpath(path, project)).decode(errors="backslashreplace")
            try:
                status = path.stat()
                found[name] = Found(path, status.st_size, (status.st_mtime_ns, status.st_ctime_ns))
            except OSError:  # reading it will say why
                found[name] = Found(path, 0, (0, 0))
    return found


def _documents(folder: Path) -> Iterator[Path]:
    """Also the folders that the walk does not enter, so that each is skipped by name."""
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(os.path.islink, (Path(parent, name) for name in folders))
        for name in sorted(names):
            if name.lower().endswith(DOCUMENT_SUFFIXES) and not name.startswith((".", "~")):
                yield Path(parent, name)
    yield from (Path(error.filename) for error in closed)


def contents(file: Found, places: Sequence[Path]) -> bytes:
    """`places` is all that the seed has named, and no link may lead out of them."""
    largest = LARGEST_PDF if _is_pdf(file.path) else LARGEST_TEXT
    if file.size > largest:
        raise Unreadable(f"it is larger than {largest // 1_000_000} MB, so split it")
    try:
        target = file.path.resolve(strict=True)
        if not any(map(target.is_relative_to, places)):
            raise Unreadable("it is a link that leads out of `knowledge`, so name its target there")
        if target.is_dir():
            raise Unreadable("it is a folder that cannot be opened, or a link to a folder")
        if not target.is_file():
            raise Unreadable("it is not an ordinary file")
        return target.read_bytes()
    except (OSError, RuntimeError) as error:  # the second is for a loop of links
        raise Unreadable(getattr(error, "strerror", None) or "its links go round in a loop") from None


async def text_of(path: Path, data: bytes) -> str:
    """Headings come out as Markdown's."""
    if _is_pdf(path):
        return (await in_child("gateway.llm.media.pdf", data, str(LARGEST_TEXT), seconds=PDF_SECONDS)).decode()
    try:
        text = await asyncio.to_thread(plain_text, data, LARGEST_TEXT)
    except Unreadable:
        raise Unreadable("it holds no text") from None
    return await asyncio.to_thread(_from_html, text) if path.suffix.lower() in (".html", ".htm") else text


def _is_pdf(path: Path) -> bool:
    return path.suffix.lower() == ".pdf"


def _from_html(html: str) -> str:
    from bs4 import BeautifulSoup, ParserRejectedMarkup

    from gateway.llm.media.markup import UNSEEN, as_text

    try:
        page = BeautifulSoup(html, "html.parser")
    except (ParserRejectedMarkup, ValueError):  # the second is for a character reference of thousands of digits
        raise Unreadable("the HTML is damaged") from None
    if page.title:
        page.title.name = "h1"
    return as_text(page, unseen=(*UNSEEN, "nav", "noscript"))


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
