"""Where the data is, and the little that differs between SQLite and Postgres."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, cast

from sqlalchemy import URL, Connection, Engine, QueuePool, create_engine, event, text
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import DatabaseError, DataError, IntegrityError, InterfaceError, NotSupportedError, ProgrammingError

from gateway.core.errors import ActionError, ConfigError, Reported
from gateway.storage.db.prepared import Prepared

if TYPE_CHECKING:
    from gateway.storage.db.watchdog import Watchdog

WRITE_LOCK = 0x5EED6A7E
_SWITCH_PATIENCE = 2
_COMPILED: dict[object, object] = {}
_BEGIN_READING, _BEGIN_WRITING = Prepared(text("BEGIN")), Prepared(text("BEGIN IMMEDIATE"))
_NO_TIME_LIMITS = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = 0"
_TOO_LARGE = "54"  # Postgres's class of errors for a statement past its limits
_RESTORE = "It is damaged. `seedgate restore FILE` puts a backup in its place, and keeps the damaged file"
_ADVICE = {
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
    sqlite3.SQLITE_READONLY: "Even a command that only reads must be able to write to it, and to its folder",
}


class StoreDown(ActionError, Reported):
    """A database outage. The database cannot be used just now: it is unreachable, or its disk is full."""


@dataclass(frozen=True)
class Database:
    """SQLite in a `file` or in memory, or Postgres at a `url`.

    Writers take turns on both. The audit chain has one head, so they would have to anyway.
    """

    engine: Engine = field(repr=False)
    file: Path | None = None
    url: str | None = field(default=None, repr=False)
    watchdog: "Watchdog | None" = field(default=None, repr=False)
    _idle: list[Connection] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def sqlite(cls, file: Path) -> "Database":
        options = {"isolation_level": None, "timeout": 10, "check_same_thread": False}
        url = URL.create("sqlite", database=str(file))
        # With no limit on connections, a look-up on the event loop never waits for one.
        engine = create_engine(url, connect_args=options, max_overflow=-1, hide_parameters=True)
        event.listen(engine, "connect", _configure_sqlite)
        return cls(engine, file=file)

    @classmethod
    def in_memory(cls, like: "Database | None" = None) -> "Database":
        """Empty, or a copy of another. It has one connection, so whoever has a transaction open has it alone."""
        memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        memory.execute("PRAGMA temp_store=MEMORY")
        pool = partial(QueuePool, lambda: cast(DBAPIConnection, memory), pool_size=1, max_overflow=0)
        if not like:
            return cls(create_engine("sqlite://", pool=pool(), hide_parameters=True))
        with contextlib.closing(like.engine.raw_connection()) as original:
            original.backup(memory)
        # Copies share a dialect and its compiled statements, since compiling them anew takes longer than a turn.
        dialect, url, options = like.engine.dialect, like.engine.url, {"compiled_cache": _COMPILED}
        return cls(Engine(pool(dialect=dialect), dialect, url, execution_options=options, hide_parameters=True))

    @classmethod
    def postgres(cls, url: str) -> "Database":
        if not (find_spec("psycopg") and find_spec("procrastinate")):
            raise ConfigError("Postgres needs Seedgate's `postgres` extra: pip install '.[postgres]'")
        from gateway.storage.db import postgres
        from gateway.storage.db.watchdog import Watchdog

        watchdog = Watchdog(postgres.parameters(url))
        return cls(postgres.connect(url, watchdog), url=url, watchdog=watchdog)

    @contextlib.contextmanager
    def transaction(self, write: bool, slow: bool = False) -> Iterator[Connection]:
        """A reader sees one moment throughout. A `slow` writer, such as a migration, has no time limits."""
        with self.reporting_outages():
            connection = self._connect()
            try:
                self._begin(connection, write, slow)
                yield connection
                connection.commit()
            except BaseException:
                connection.close()
                raise
            if self.file:  # it is kept, since a round through the engine's pool costs more than a short transaction
                self._idle.append(connection)
            else:
                connection.close()

    @contextlib.contextmanager
    def reporting_outages(self) -> Iterator[None]:
        """Raises `StoreDown` for any error that is no fault of the statement, and for a server that is frozen."""
        self._demand_answers()
        try:
            with self.watchdog.waiting() if self.watchdog else contextlib.nullcontext():
                yield
        except (DataError, IntegrityError, NotSupportedError, ProgrammingError):
            raise
        except (DatabaseError, InterfaceError) as error:
            if str(getattr(error.orig, "sqlstate", "")).startswith(_TOO_LARGE):
                raise
            self._demand_answers()
            cause = str(error.orig).strip().partition("\n")[0]
            if advice := _ADVICE.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF):  # without its subcode
                cause += f". {advice}"
            raise StoreDown(f"The database {self.file or 'server'} cannot be used: {cause}") from error

    def close(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().close()
        self.engine.dispose()
        if self.watchdog:
            self.watchdog.close()

    def _connect(self) -> Connection:
        """The one used last, since any other would have to read its cached pages again."""
        try:
            return self._idle.pop()
        except IndexError:
            return self.engine.connect()

    def _demand_answers(self) -> None:
        if self.watchdog and self.watchdog.is_silent:
            raise StoreDown("The database server cannot be used: it does not answer")

    def _begin(self, connection: Connection, write: bool, slow: bool) -> None:
        if not self.url:
            connection.begin()  # it sends nothing, but has SQLAlchemy end the transaction
            (_BEGIN_WRITING if write else _BEGIN_READING).run(connection, {})
        elif write:
            if slow:
                connection.exec_driver_sql(_NO_TIME_LIMITS)
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    _switch_to_wal(connection)
    connection.execute("PRAGMA synchronous=FULL")
    connection.execute("PRAGMA secure_delete=ON")  # some builds leave what is deleted in the free pages


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """If two processes switch a new file at once, SQLite refuses one of them without waiting."""
    give_up_at = time.monotonic() + _SWITCH_PATIENCE
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up_at:
                raise
        time.sleep(0.01)
