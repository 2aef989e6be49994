"""Where the data is, and the little that differs between SQLite and Postgres."""

import contextlib
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import DatabaseError, DataError, IntegrityError, InterfaceError, ProgrammingError

from gateway.basics.errors import ActionError, ConfigError

WRITE_LOCK = 0x5EED6A7E
STALLED_WRITER_MS = 5000


class StoreDown(ActionError):
    """The database cannot be used just now: it is unreachable, or its disk is full."""


@dataclass(frozen=True)
class Database:
    """Writers take turns on both databases. The audit chain has one head, so they would have to anyway."""

    engine: Engine
    file: Path | None

    @classmethod
    def sqlite(cls, file: Path) -> "Database":
        options = {"isolation_level": None, "timeout": 10, "check_same_thread": False}
        engine = create_engine(URL.create("sqlite", database=str(file)), connect_args=options, hide_parameters=True)
        event.listen(engine, "connect", _configure_sqlite)
        return cls(engine, file)

    @classmethod
    def postgres(cls, url: str) -> "Database":
        # A process that is paused inside a transaction must not keep the write lock.
        options = {
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            "options": f"-c idle_in_transaction_session_timeout={STALLED_WRITER_MS}",
        }
        try:
            address = make_url(url).set(drivername="postgresql+psycopg")
            return cls(create_engine(address, connect_args=options, hide_parameters=True), None)
        except ImportError:
            raise ConfigError("Postgres needs Seedgate's `postgres` extra: pip install '.[postgres]'") from None
        except ValueError:
            raise ConfigError("`database` is not an address. Write postgresql://USER:PASSWORD@HOST/NAME") from None

    @contextlib.contextmanager
    def transaction(self, write: bool) -> Iterator[Connection]:
        try:
            with self.engine.begin() as connection:
                if self.file:
                    connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                elif write:
                    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITE_LOCK})")
                yield connection
        except (DataError, IntegrityError, ProgrammingError):
            raise
        except (DatabaseError, InterfaceError) as error:
            cause = str(error.orig).strip().partition("\n")[0]
            raise StoreDown(f"The database {self.file or 'server'} cannot be used: {cause}") from error


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
