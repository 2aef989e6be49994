"""The one folder in which a model may name files. All of this blocks, so call it in a thread."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from gateway.core.tool.definition import ToolError

LONGEST_PATH = 1000
_CODE = (".py", ".pyc", ".pyd", ".pth", ".so")
_CONFIG = (".yaml", ".yml", ".md")
_NEVER = (".env", ".git")  # a repository holds old copies of the config, and hooks that run


class PathError(ToolError):
    """A refused path. The text repeats the path as it was written, and says nothing of where the workspace is."""


@dataclass(frozen=True)
class Workspace:
    """The folder that file tools may use.

    `closed` is the project's own files and folders. Python code is closed too, below each of `code_folders`.

    Each of `config_folders` holds the root, so it cannot be closed whole: only what would be read as config there is.
    All paths are absolute, with their symlinks resolved.
    """

    root: Path
    closed: Sequence[Path] = ()
    code_folders: Sequence[Path] = ()
    config_folders: Sequence[Path] = ()

    def resolve(self, written: str) -> Path:
        """Where a path really leads. It need not exist."""
        if len(written) > LONGEST_PATH or "\0" in written:
            raise PathError(f"a path has at most {LONGEST_PATH:,} characters, and no NUL")
        spelt = self.root / written
        path = Path(os.path.realpath(spelt))
        if not path.is_relative_to(self.root):
            raise PathError(f"`{written}` is outside the workspace. Give a path relative to it")
        if self.hides(path) or _is_never_opened(spelt.name):
            raise PathError(f"`{written}` is one of the gateway's own files, which no tool may reach")
        return path

    def hides(self, path: Path) -> bool:
        """For a resolved path inside the root."""
        return (
            any(map(_is_never_opened, path.relative_to(self.root).parts))
            or any(_within(path, closed) for closed in self.closed)
            or (path.suffix.lower() in _CODE and any(_within(path, folder) for folder in self.code_folders))
            or (path.suffix.lower() in _CONFIG and path.parent in self.config_folders)
            or (path.name.lower() == "skill.md" and bool(self.config_folders))
        )

    @contextlib.contextmanager
    def open(self, written: str, mode: Literal["rb", "wb", "ab"]) -> Iterator[BinaryIO]:
        """A regular file. Any `OSError`, in the caller's block too, becomes a `PathError`."""
        with explained(written), open(self.resolve(written), mode, opener=self._open_regular) as file:
            yield file

    def read(self, written: str, most_bytes: int) -> bytes:
        """A whole file, or an error if it is larger."""
        with self.open(written, "rb") as file:
            if len(data := file.read(most_bytes + 1)) > most_bytes:
                raise PathError(f"`{written}` is larger than {most_bytes:,} bytes")
        return data

    def _open_regular(self, path: str, flags: int) -> int:
        """It waits for no pipe, follows no link made since the check, and empties a file only once it has passed."""
        descriptor = os.open(path, flags & ~os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
        try:
            facts = os.fstat(descriptor)
            if not stat.S_ISREG(facts.st_mode):
                raise OSError(None, "it is not a file")
            if facts.st_nlink > 1 and any(
                each.exists() and os.path.samestat(facts, each.stat()) for each in self.closed
            ):
                raise OSError(None, "it is one of the gateway's own files, under another name")
            if flags & os.O_TRUNC:
                os.ftruncate(descriptor, 0)
        except OSError:
            os.close(descriptor)
            raise
        return descriptor


def code_folders(home: Path, workspace: Path) -> set[Path]:
    """Where a new Python file could be imported: a module may import its neighbours, now or at the next start."""
    inside = (os.path.normpath(workspace), os.path.realpath(workspace))
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    loaded = {str(Path(file).parent) for file in files if isinstance(file, str) and file.startswith(inside)}
    return {Path(os.path.realpath(folder)) for folder in (str(home), *sys.path, *loaded)}


@contextlib.contextmanager
def explained(written: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PathError(f"`{written}` cannot be used: {(error.strerror or 'it failed').lower()}") from None


def _is_never_opened(name: str) -> bool:
    return name.lower() in _NEVER or name.lower().startswith(".env.")


def _within(path: Path, folder: Path) -> bool:
    """In any letter case, since some file systems ignore it."""
    return Path(str(path).casefold()).is_relative_to(str(folder).casefold())
