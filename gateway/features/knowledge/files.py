"""Finding a seed's documents, and reading them as passages."""

import asyncio
import hashlib
import os
import stat
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from gateway.config.memory import KnowledgeSource
from gateway.core.child_process import Unreadable, slots
from gateway.features.knowledge.passages import Cut, split
from gateway.llm.media import reader
from gateway.llm.media.sections import Document, Section, Source

VERSION = 2  # of how files become passages. Raising it has every file read again
LONGEST_TEXT = 5_000_000
LARGEST_FILE = 50_000_000
SECONDS = 120
BATCH_FILES, BATCH_BYTES = 100, 4_000_000
OTHER_TYPE = "files of its type are not read"


class Found(NamedTuple):
    """A file on disk. Its `stamp` changes whenever it is touched, and a `problem` rules it out unopened."""

    path: Path
    url: str = ""
    size: int = 0
    stamp: str = ""
    problem: str = ""


class Reading(NamedTuple):
    """What came of opening a file.

    Without a `digest` it is skipped, for the reason in `problem`. `passages` is None if its content is as it was.
    """

    digest: str = ""
    passages: Sequence[Cut] | None = ()
    problem: str = ""


def find(sources: Sequence[KnowledgeSource], project: Path) -> dict[str, Found]:
    """By the name that each is cited under: its path from the project's folder."""
    places, found = [source.path for source in sources], {}
    for source in sources:
        for path in _walk(source.path) if source.path.is_dir() else [source.path]:
            name = os.fsencode(os.path.relpath(path, project)).decode(errors="backslashreplace")
            try:
                status = _examined(path, places)
                stamp = f"{VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                found[name] = Found(path, _url(source, path), status.st_size, stamp)
            except Unreadable as reason:
                found[name] = Found(path, problem=str(reason))
    return found


def _walk(folder: Path) -> Iterator[Path]:
    """Also the folders that it does not enter, so that each is skipped by name."""
    closed: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=closed.append):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(os.path.islink, (Path(parent, name) for name in folders))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith((".", "~")))
    yield from (Path(error.filename) for error in closed)


def _examined(path: Path, places: Sequence[Path]) -> os.stat_result:
    """`places` is all that the seed has named, and no link may lead out of them."""
    try:
        status = path.stat()
    except OSError as error:
        raise Unreadable(error.strerror) from None
    if path.is_symlink() and not any(map(path.resolve().is_relative_to, places)):
        raise Unreadable("it is a link that leads out of `knowledge`, so name its target there")
    if stat.S_ISDIR(status.st_mode):
        raise Unreadable("it is a folder that cannot be opened, or a link to a folder")
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("it is not an ordinary file")
    if path.suffix.lower() not in reader.SUFFIXES:
        raise Unreadable(OTHER_TYPE)
    if status.st_size > LARGEST_FILE:
        raise Unreadable(f"it is larger than {LARGEST_FILE // 1_000_000} MB, so split it")
    return status


def _url(source: KnowledgeSource, path: Path) -> str:
    """A file that is named alone has the `url` itself, unless that ends in a slash."""
    if not source.url or (path == source.path and not source.url.endswith("/")):
        return source.url or ""
    inside = path.name if path == source.path else path.relative_to(source.path)
    return source.url + "/" * (not source.url.endswith(("/", "="))) + quote(os.fsencode(inside))


async def read(
    files: Mapping[str, Found], digests: Mapping[str, str], mask: Callable[[str], str]
) -> AsyncIterator[tuple[str, Reading]]:
    """A batch at a time, so that memory does not grow with their number. One with a known digest is not parsed."""
    for batch in _batches(files):
        sources, now = {}, {}
        for name in batch:
            try:
                source, now[name] = await asyncio.to_thread(_opened, files[name])
            except Unreadable as reason:
                yield name, Reading(problem=str(reason))
                continue
            if now[name] == digests.get(name):
                yield name, Reading(now[name], None)
            else:
                sources[name] = source
        async with slots("knowledge", 1):  # the other parser stays free for conversations
            documents = await reader.read_all(list(sources.values()), LONGEST_TEXT + 1, SECONDS)
        for name, document in zip(sources, documents, strict=True):
            yield name, await asyncio.to_thread(_reading, name, now[name], document, mask)


def _batches(files: Mapping[str, Found]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for name, file in files.items():
        if batch and (len(batch) == BATCH_FILES or size + file.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(name)
        size += file.size
    if batch:
        yield batch


def _opened(file: Found) -> tuple[Source, str]:
    """With its digest."""
    if file.problem:
        raise Unreadable(file.problem)
    try:
        data = file.path.read_bytes()
    except OSError as error:
        raise Unreadable(error.strerror) from None
    return Source(file.path.name, data), f"{VERSION} {hashlib.sha256(data).hexdigest()}"


def _reading(name: str, digest: str, document: Document | Unreadable, mask: Callable[[str], str]) -> Reading:
    if isinstance(document, Unreadable):
        return Reading(problem=str(document))
    if sum(len(section.text) for section in document.sections) > LONGEST_TEXT:
        return Reading(problem=f"it has more than {LONGEST_TEXT:,} characters, so split it")
    try:
        passages = split(Path(name).stem, [Section(*map(mask, section)) for section in document.sections])
    except Unreadable as reason:
        return Reading(problem=str(reason))
    return Reading(digest, passages, "; ".join(document.caveats))
