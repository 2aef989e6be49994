"""Opens a project's data, for `run` and for the commands that work beside it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from gateway.audit.keys import Keys
from gateway.basics.clock import Clock
from gateway.basics.errors import ActionError
from gateway.config.project import Project
from gateway.store import schema
from gateway.store.database import Database
from gateway.store.store import Store

DATABASE_FILE = "seedgate.db"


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


@contextlib.contextmanager
def opened(project: Project, clock: Clock, writes: bool) -> Iterator[Storage]:
    """Whatever `writes` has to hold the audit chain's key."""
    folder = _data_folder(project)
    keys = Keys(project.variables, None if project.settings.database else folder)
    with contextlib.closing(Store(database_of(project), clock, keys.sign)) as store:
        schema.prepare(store.database)
        if writes:
            store.write_now(keys.bind)
        yield Storage(store, keys)


@contextlib.contextmanager
def sole_run(project: Project) -> Iterator[None]:
    """On SQLite, one `run` at a time. The system frees the lock however the process ends."""
    with contextlib.ExitStack() as held:
        if not project.settings.database:
            folder = _data_folder(project)
            try:
                held.enter_context(FileLock(folder / "run.lock", timeout=0))
            except Timeout:
                advice = "Stop it, or use another `data_dir`. Several processes need Postgres."
                raise ActionError(f"Another `seedgate run` is using {folder}. {advice}") from None
        yield


def _data_folder(project: Project) -> Path:
    folder = project.settings.data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ActionError(f"The `data_dir` {folder} cannot be made: {error.strerror}.") from None
    return folder
