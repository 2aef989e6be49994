"""`file_read`, `file_write` and `list_directory`. Whatever touches the disk runs in a thread."""

import asyncio
import base64
import io
import os
import re
from collections import deque
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO, Literal

from pydantic import Field

from gateway.core.child_process import Unreadable
from gateway.core.clock import iso
from gateway.core.decoding import decode_document, encoding_of
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import ToolError, tool
from gateway.features.builtin_tools.access import MARGIN, workspace_of
from gateway.llm.media import reader
from gateway.llm.media.reader import Kind
from gateway.llm.media.sections import Source
from gateway.runtime.context import BuiltInContext
from gateway.security.workspace import Workspace, explained

MOST_BYTES = 70_000  # in Base64, this still fits a result
LARGEST_DOCUMENT, LONGEST_DOCUMENT, READING_SECONDS = 20_000_000, 1_000_000, 20
MOST_LISTED = 1000
MOST_VISITED = 50_000
SAMPLE = 1 << 20  # the bytes by which an encoding is told


@tool(category="system", needs=["files:read"], read_only=True, untrusted=True)
async def file_read(
    path: str,
    context: BuiltInContext,
    encoding: Literal["utf-8", "utf-16", "latin-1", "cp1252", "ascii", "base64"] | None = None,
    max_bytes: Annotated[int, Field(ge=1)] = MOST_BYTES,
    lines: Annotated[int, Field(ge=1)] | None = None,
    from_end: bool = False,
) -> str:
    """Read a file of the workspace. A PDF, an office document or an email is given as text.

    Args:
        path: Relative to the workspace.
        encoding: Left out, it is detected.
        lines: Only this many.
        from_end: Read the end of the file, and not its start.
    """
    ctx, most = context.turn_context, min(max_bytes, MOST_BYTES)
    workspace = await asyncio.to_thread(workspace_of, ctx.project)
    converted = None if encoding else await _as_text(workspace, path)

    def read() -> str:
        with workspace.open(path, "rb") if converted is None else io.BytesIO(converted) as file:
            return _excerpt(file, path, ctx.secrets, encoding, most, lines, from_end)

    return await asyncio.to_thread(read)


async def _as_text(workspace: Workspace, path: str) -> bytes | None:
    """None for a file that is text already. That stays as it is, HTML too, since the model may write it back."""

    def document() -> Source | None:
        with workspace.open(path, "rb") as file:
            kind = reader.kind_of(Source(path, file.read(1024)))
        is_document = kind in (Kind.PDF, Kind.OFFICE, Kind.MAIL)
        return Source(path, workspace.read(path, LARGEST_DOCUMENT)) if is_document else None

    if not (source := await asyncio.to_thread(document)):
        return None
    try:
        text = (await reader.read(source, LONGEST_DOCUMENT, READING_SECONDS)).text_with_caveats
    except Unreadable as reason:
        raise ToolError(f"`{path}` cannot be read: {reason}. The encoding base64 gives its bytes.") from None
    return (text + "\n[cut: the rest is too long to read]" * (len(text) >= LONGEST_DOCUMENT)).encode()


def _excerpt(
    file: BinaryIO, path: str, secrets: Secrets, encoding: str | None, most: int, lines: int | None, from_end: bool
) -> str:
    head, size = file.read(SAMPLE), file.seek(0, os.SEEK_END)
    file.seek(max(size - most - MARGIN, 0) if from_end else 0)
    window = secrets.mask_bytes(file.read(most + MARGIN))
    codec = encoding or encoding_of(head)
    if wide := re.match("utf-(16|32)", codec, re.IGNORECASE):  # the file's end has no BOM to give the byte order
        unit, big = int(wide[1]) // 8, head.startswith((b"\xfe\xff", b"\0"))
        codec, most = f"{wide[0]}-{'be' if big else 'le'}", most - most % unit or unit
    elif encoding is None and b"\0" in window:
        raise ToolError(f"`{path}` is not text. Read it with the encoding base64.")
    data = window[-most:] if from_end else window[:most]
    text = base64.b64encode(data).decode() if codec == "base64" else data.decode(codec, "replace").lstrip("\ufeff")
    rows = text.splitlines(keepends=True)
    shown = "".join(rows[-lines:] if from_end else rows[:lines]) if lines else text
    if len(window) > most and shown == text:
        shown += f"\n[cut: the file has {size:,} bytes, and these are its {'last' if from_end else 'first'} {most:,}]"
    if not (encoding or codec.lower().startswith("utf")) and (doubt := decode_document(head)[1]):
        shown += f"\n[About this file: {doubt}]"
    return shown or "The file is empty."


@tool(category="system", needs=["files:write"])
def file_write(path: str, content: str, context: BuiltInContext, append: bool = False, create_dirs: bool = True) -> str:
    """Write a text file in the workspace. Unless `append` is set, this replaces what it held.

    Args:
        path: Relative to the workspace.
    """
    workspace, data = workspace_of(context.turn_context.project), content.encode()
    if create_dirs:
        with explained(path):
            workspace.resolve(path).parent.mkdir(parents=True, exist_ok=True)
    with workspace.open(path, "ab" if append else "wb") as file:
        file.write(data)
    return f"{'Added' if append else 'Wrote'} {len(data):,} bytes."


@tool(category="system", needs=["files:read"], read_only=True, untrusted=True)
def list_directory(
    path: str,
    context: BuiltInContext,
    recursive: bool = False,
    max_depth: Annotated[int, Field(ge=1)] = 10,
    pattern: Annotated[str, Field(max_length=200)] | None = None,
    show_hidden: bool = False,
    include_stats: bool = False,
) -> str:
    """List a folder of the workspace. A folder's name ends in a slash.

    Args:
        path: Relative to the workspace, which itself is `.`
        pattern: A glob that names must match, such as *.csv
        include_stats: Also give sizes, and the times of the last change.
    """
    workspace = workspace_of(context.turn_context.project)
    with explained(path):
        walk = _walk(workspace, workspace.resolve(path), max_depth if recursive else 1, show_hidden)
        visited = list(islice(walk, MOST_VISITED))
        found = [entry for entry in visited if fnmatchcase(entry.name.lower(), (pattern or "*").lower())]
        rows = sorted(_row(workspace, entry, include_stats) for entry in found[:MOST_LISTED])
    if len(found) > MOST_LISTED or len(visited) == MOST_VISITED:
        rows.append("[cut: there is more. Name a folder further down, or a pattern]")
    return "\n".join(rows) or "Nothing is there."


def _walk(workspace: Workspace, top: Path, depth: int, show_hidden: bool) -> Iterator[Path]:
    """The nearest first. It enters no linked folder, and leaves out whatever `file_read` would refuse."""
    folders = deque([(top, depth)])
    while folders:
        folder, left = folders.popleft()
        with os.scandir(folder) as entries:
            for entry in entries:
                path = Path(entry.path)
                real = Path(os.path.realpath(path)) if entry.is_symlink() else path
                if (entry.name.startswith(".") and not show_hidden) or not real.is_relative_to(workspace.root):
                    continue
                if workspace.hides(path) or (real != path and workspace.hides(real)):
                    continue
                yield path
                if left > 1 and entry.is_dir(follow_symlinks=False) and os.access(path, os.R_OK | os.X_OK):
                    folders.append((path, left - 1))


def _row(workspace: Workspace, path: Path, include_stats: bool) -> str:
    name = f"{path.relative_to(workspace.root)}{'/' if path.is_dir() else ''}"
    if not include_stats:
        return name
    facts = path.stat() if path.exists() else path.lstat()
    return f"{name}\t{facts.st_size} bytes\t{iso(facts.st_mtime)}"
