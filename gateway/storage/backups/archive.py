"""The backup file: a zip of a manifest, the database's own dump, and the signing key if Seedgate generated it."""

import os
import shutil
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import inspect

from gateway.core.clock import iso, utc
from gateway.core.errors import ActionError
from gateway.storage.audit.keys import KEY_FILE
from gateway.storage.backups import sqlite
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.transaction import new_id

MANIFEST = "seedgate-backup.json"
DATA = "data"


class NoData(ActionError):
    def __init__(self) -> None:
        super().__init__("There is nothing to back up: this project has never run.")


class Manifest(BaseModel):
    """The description of a backup. `revision` is the migration that the data had reached."""

    database: Literal["SQLite", "Postgres"]
    revision: str
    taken_at: str


@dataclass(frozen=True)
class Unpacked:
    manifest: Manifest
    data: Path
    key: Path | None


def write(database: Database, key: Path | None, file: Path, now: float) -> Manifest:
    """Data of any version is copied as it is. The file appears whole or not at all, and replaces none."""
    try:
        if os.path.lexists(file):
            raise FileExistsError
        with tempfile.TemporaryDirectory(prefix=".seedgate-backup-", dir=file.parent) as scratch:
            data, draft = Path(scratch, DATA).absolute(), Path(scratch, "draft")
            manifest = _dump(database, data, now)
            _pack(draft, manifest, data, key)
            file.touch(mode=0o600, exist_ok=False)  # this takes the name, even where there are no hard links
            draft.replace(file)
    except FileExistsError:
        raise ActionError(f"{file} exists, and a backup never overwrites. Choose another name.") from None
    except OSError as error:
        raise ActionError(f"{file} cannot be written: {error.strerror}.") from None
    return manifest


def unpack(file: Path, folder: Path) -> Unpacked:
    """Reading a member checks its checksum."""
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            key = _extract(archive, KEY_FILE, folder) if KEY_FILE in archive.namelist() else None
            return Unpacked(manifest, _extract(archive, DATA, folder), key)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError):
        raise ActionError(f"{file} is not a file from `seedgate backup`, or it is damaged.") from None
    except OSError as error:
        raise ActionError(f"{file} cannot be unpacked: {error.strerror}.") from None


def place_for(data_dir: Path, now: float, name: str) -> Path:
    """Where Seedgate keeps what it is about to replace."""
    try:
        (folder := data_dir / "backups").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ActionError(f"{error.filename} cannot be made: {error.strerror}.") from None
    return folder / f"{utc(now):%Y%m%d-%H%M%S}-{new_id(4)}-{name}"


def _dump(database: Database, target: Path, now: float) -> Manifest:
    if database.file:
        sqlite.copy(database.file, target)
    with database.transaction(write=False) as connection:
        revision, namespace = schema.revision_of(connection), inspect(connection).default_schema_name
    if revision is None:
        raise NoData
    if database.url:
        from gateway.storage.backups import postgres

        postgres.dump(database.url, namespace or "public", target)
    return Manifest(database="Postgres" if database.url else "SQLite", revision=revision, taken_at=iso(now))


def _pack(file: Path, manifest: Manifest, data: Path, key: Path | None) -> None:
    file.touch(mode=0o600)
    with file.open("wb") as written:
        with zipfile.ZipFile(written, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, manifest.model_dump_json())
            archive.write(data, DATA)
            if key:
                archive.write(key, KEY_FILE)
        written.flush()
        os.fsync(written.fileno())


def _extract(archive: zipfile.ZipFile, name: str, folder: Path) -> Path:
    (file := folder / name).touch(mode=0o600)
    with archive.open(name) as member, file.open("wb") as written:
        shutil.copyfileobj(member, written)
        written.flush()
        os.fsync(written.fileno())
    return file
