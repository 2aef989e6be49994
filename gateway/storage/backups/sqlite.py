"""Copies SQLite data with its online backup, which stops no writer and is all or nothing."""

import sqlite3
from contextlib import closing
from pathlib import Path

from gateway.core.errors import ActionError

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class Damaged(ActionError):
    """The file is not a sound SQLite database."""


def copy(source: Path, target: Path) -> None:
    """Only sound data is copied, so that damage shows when a backup is taken and not when it is needed."""
    try:
        with closing(sqlite3.connect(source, timeout=10)) as original:
            if (finding := original.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise Damaged(f"The database {source} is damaged: {finding.splitlines()[-1]}")
            with closing(sqlite3.connect(target, timeout=10)) as duplicate:
                original.backup(duplicate)
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith(_DAMAGE):
            raise Damaged(f"The database {source} is damaged: {error}") from None
        raise ActionError(f"The database {source} cannot be copied: {error}") from None


def set_aside(file: Path, target: Path) -> None:
    """Move a database that cannot be read, with its log, to where it might still be salvaged."""
    for suffix in ("-shm", "-wal", ""):
        if (part := Path(f"{file}{suffix}")).exists():
            part.rename(f"{target}{suffix}")
