"""Opens a project's data, for `run` and for the commands that work beside it."""

import contextlib
import logging
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout
from sqlalchemy import Connection, MetaData

from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.storage.audit.keys import KEY_FILE, OUTPUT_VARIABLE, VARIABLE, Keys
from gateway.storage.backups import archive
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.store import InlineStore, Store
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import live_processes

log = logging.getLogger(__name__)

T = TypeVar("T")

DATABASE_FILE = "seedgate.db"
STOP_THE_OLDER = "It is an older version. Stop it, so that this one can migrate the data."


@dataclass(frozen=True)
class Storage:
    store: Store
    keys: Keys


def database_of(project: Project) -> Database:
    url = project.settings.database
    return (
        Database.postgres(url.get_secret_value()) if url else Database.sqlite(project.settings.data_dir / DATABASE_FILE)
    )


def exists(project: Project) -> bool:
    return bool(project.settings.database) or (project.settings.data_dir / DATABASE_FILE).exists()


def keys_of(project: Project, writes: bool) -> Keys:
    """Processes that share a database cannot each generate a key, so a missing one is refused at once."""
    keys = Keys(project.variables, None if project.settings.database else project.settings.data_dir)
    if writes and project.settings.database:
        _ = keys.secret
    return keys


@contextlib.contextmanager
def opened(project: Project, clock: Clock, writes: bool) -> Iterator[Storage]:
    """Whatever `writes` has to hold the audit chain's key."""
    keys = keys_of(project, writes)
    data_folder(project)
    with contextlib.closing(Store(database_of(project), clock, keys.sign)) as store:
        older = schema.is_older(schema.current(store.database))
        with run_lock(project, STOP_THE_OLDER) if older else contextlib.nullcontext():
            schema.prepare(store.database, partial(_before_migrating, project, clock))
        if writes:
            store.write_now(keys.bind)
        yield Storage(store, keys)


def peek(project: Project, read: Callable[[Tx], T]) -> T | None:
    """Reads without creating or migrating anything. None if there is no data of this version."""
    if exists(project):
        with contextlib.closing(Store(database_of(project), Clock(), keys_of(project, writes=True).sign)) as store:
            if (revision := schema.current(store.database)) and not schema.is_older(revision):
                return store.read_now(read)
    return None


def in_memory(project: Project, clock: Clock) -> Storage:
    """Data that ends with the process, and touches no disk."""
    keys = _passing_keys(project.variables.get(VARIABLE), project.variables.get(OUTPUT_VARIABLE))
    store = InlineStore(Database.in_memory(like=_blank()), clock, keys.sign)
    store.write_now(keys.bind)
    return Storage(store, keys)


def empty(clock: Clock, metadata: MetaData) -> Store:
    """A store with no rows, which a command throws away. It is not migrated, since importing Alembic is slow."""
    metadata.create_all((database := Database.in_memory()).engine)
    return InlineStore(database, clock, _passing_keys(None, None).sign)


@cache
def _blank() -> Database:
    """Copying it is far quicker than migrating again."""
    schema.prepare(database := Database.in_memory())
    return database


@cache
def _passing_keys(secret: str | None, output_secret: str | None) -> Keys:
    """Deriving a key is slow on purpose, so a process does it once."""
    return Keys({VARIABLE: secret or secrets.token_urlsafe(32), OUTPUT_VARIABLE: output_secret or ""}, None)


@contextlib.contextmanager
def sole_run(project: Project) -> Iterator[None]:
    """On SQLite, one `run` at a time. It migrates older data here, since `opened` would find the lock taken."""
    with run_lock(project, "Stop it, or use another `data_dir`. Several processes need Postgres."):
        if not project.settings.database:
            with contextlib.closing(database_of(project)) as database:
                schema.prepare(database, partial(_before_migrating, project, Clock()))
        yield


@contextlib.contextmanager
def run_lock(project: Project, advice: str) -> Iterator[None]:
    """The system frees it however the process ends. Postgres has none: there, leases show who is running."""
    with contextlib.ExitStack() as held:
        if not project.settings.database:
            folder = data_folder(project)
            try:
                held.enter_context(FileLock(folder / "run.lock", timeout=0))
            except Timeout:
                raise ActionError(f"Another `seedgate run` is using {folder}. {advice}") from None
            except OSError as error:
                raise ActionError(f"The `data_dir` {folder} cannot be written: {error.strerror}.") from None
        yield


def back_up(project: Project, file: Path, now: float) -> archive.Manifest:
    """A generated key goes with the data, which cannot be used without it. One from the environment stays out."""
    if not exists(project):
        raise archive.NoData
    key = project.settings.data_dir / KEY_FILE
    generated = not project.settings.database and VARIABLE not in project.variables and key.exists()
    with contextlib.closing(database_of(project)) as database:
        return archive.write(database, key if generated else None, file, now)


def data_folder(project: Project) -> Path:
    folder = project.settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ActionError(f"The `data_dir` {folder} cannot be made: {error.strerror}.") from None
    return folder


def _before_migrating(project: Project, clock: Clock, connection: Connection) -> None:
    """It runs under the write lock, so the backup misses nothing."""
    if project.settings.database and (running := live_processes(connection, clock.now())):
        raise ActionError(f"A gateway is running as {', '.join(running)}. {STOP_THE_OLDER}")
    file = archive.place_for(project.settings.data_dir, clock.now(), "before-upgrade.backup")
    back_up(project, file, clock.now())
    log.info("The data is being migrated to this version. A backup of it is in %s.", file)
