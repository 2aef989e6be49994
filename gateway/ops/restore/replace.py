"""Puts a backup in place of a project's data. Until the last step nothing changes, and what was there is kept."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from gateway.config.project import Project
from gateway.core.errors import ActionError
from gateway.features.registry import metadata
from gateway.ops.restore.open_work import Cancelled, cancel_open_work
from gateway.storage import project_data
from gateway.storage.audit.keys import KEY_FILE, Keys
from gateway.storage.backups import archive, sqlite
from gateway.storage.backups.archive import Unpacked
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import live_processes

KEPT_AS = "before-restore.backup"


@dataclass(frozen=True)
class Restored:
    """The result of a restore. `replaced` is where the earlier data is now, if there was any."""

    taken_at: str
    cancelled: Cancelled
    replaced: Path | None


def restore(project: Project, file: Path, now: float) -> Restored:
    try:
        return _restore(project, file, now)
    except OSError as error:
        raise ActionError(f"The `data_dir` {project.settings.data_dir} cannot be written: {error.strerror}.") from None


def _restore(project: Project, file: Path, now: float) -> Restored:
    with contextlib.ExitStack() as stack:
        stack.enter_context(project_data.run_lock(project, "Stop it before a restore."))
        scratch = tempfile.TemporaryDirectory(prefix="restoring-", dir=project_data.data_folder(project))
        backup = archive.unpack(file, Path(stack.enter_context(scratch)).absolute())
        database = stack.enter_context(contextlib.closing(project_data.database_of(project)))
        if backup.manifest.database != (here := "Postgres" if database.url else "SQLite"):
            raise ActionError(f"{file} is a backup of {backup.manifest.database}, and this project uses {here}.")
        if backup.manifest.revision not in schema.revisions():
            raise ActionError(f"{file} was written by a newer Seedgate. Upgrade, and then restore it.")
        if database.file:
            return _into_sqlite(project, database.file, backup, now)
        return _into_postgres(project, database, backup, now)


def _into_sqlite(project: Project, file: Path, backup: Unpacked, now: float) -> Restored:
    folder, staged = project.settings.data_dir, backup.data.with_name("staged")
    sqlite.copy(backup.data, staged)
    keys = Keys(project.variables, backup.key.parent if backup.key else folder)
    with contextlib.closing(Database.sqlite(staged)) as database, database.transaction(write=True) as connection:
        if schema.revision_of(connection) != backup.manifest.revision:
            raise ActionError("The backup's data is not what its manifest says.")
        cancelled = _make_ready(project, connection, keys, backup, now)
    replaced = _keep_sqlite(project, file, now) if file.exists() else None
    if backup.key:
        _adopt_key(backup.key, folder, now)
    sqlite.copy(staged, file)
    return Restored(backup.manifest.taken_at, cancelled, replaced)


def _keep_sqlite(project: Project, file: Path, now: float) -> Path:
    kept = archive.place_for(project.settings.data_dir, now, KEPT_AS)
    try:
        project_data.back_up(project, kept, now)
    except (sqlite.Damaged, archive.NoData):
        sqlite.set_aside(file, kept := kept.with_suffix(".db"))
    return kept


def _adopt_key(key: Path, folder: Path, now: float) -> None:
    if (present := folder / KEY_FILE).exists() and present.read_bytes() != key.read_bytes():
        present.rename(archive.place_for(folder, now, KEY_FILE))
    key.replace(present)


def _into_postgres(project: Project, database: Database, backup: Unpacked, now: float) -> Restored:
    """One transaction under the write lock, so no gateway ever sees the backup's open work."""
    from gateway.storage.backups import postgres

    keys, replaced = project_data.keys_of(project, writes=True), None
    with database.transaction(write=True, slow=True) as connection:
        if revision := schema.revision_of(connection):
            if revision not in schema.revisions():
                raise ActionError("This database holds a newer Seedgate's data. Restore into an empty database.")
            if running := live_processes(connection, now):
                raise ActionError(f"A gateway is running as {', '.join(running)}. Stop it before a restore.")
            project_data.back_up(project, replaced := archive.place_for(project.settings.data_dir, now, KEPT_AS), now)
        postgres.load(connection, backup.data, backup.manifest.revision, metadata())
        return Restored(backup.manifest.taken_at, _make_ready(project, connection, keys, backup, now), replaced)


def _make_ready(project: Project, connection: Connection, keys: Keys, backup: Unpacked, now: float) -> Cancelled:
    if schema.is_older(backup.manifest.revision):
        schema.upgrade(connection)
    tx = Tx(connection, now, keys.sign)
    keys.bind(tx)
    return cancel_open_work(tx, project, backup.manifest.taken_at)
