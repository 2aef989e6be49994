"""A deleted row's bytes stay in the files until something overwrites them."""

import contextlib
import sqlite3
import time
from collections.abc import Iterable

from sqlalchemy.exc import DBAPIError

from gateway.core.errors import ActionError
from gateway.core.timeouts import Timeouts
from gateway.storage.db.database import Database

PATIENCE = 10
ATTEMPTS = 40
LOOK_AGAIN = 0.05
AGAIN = "The rows are erased, but their bytes may remain. Run this again"


def scrub(database: Database, tables: Iterable[str], timeouts: Timeouts) -> None:
    """SQLite's file is written afresh. Postgres vacuums `tables`, which frees the old rows and does not zero them."""
    try:
        if database.url:
            _vacuum(database, tables)
        elif database.file:
            with contextlib.closing(
                sqlite3.connect(database.file, timeout=PATIENCE, isolation_level=None)
            ) as connection:
                connection.execute("VACUUM")
    except (sqlite3.Error, DBAPIError) as error:
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        raise ActionError(f"{AGAIN}: the database could not be vacuumed ({cause}).") from None
    if not any(empty_log(database, timeouts) for _ in range(ATTEMPTS)):
        raise ActionError(f"{AGAIN} when no other program, such as a backup, is reading {database.file}.")


def empty_log(database: Database, timeouts: Timeouts) -> bool:
    """Cut SQLite's write-ahead log to nothing. False if a reader still needs it."""
    if not database.file:
        return True
    with (
        contextlib.suppress(sqlite3.OperationalError),
        contextlib.closing(
            sqlite3.connect(database.file, timeout=timeouts.checkpoint, isolation_level=None)
        ) as connection,
    ):
        deadline = time.monotonic() + timeouts.erasure
        while True:
            busy, pages, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            # SQLite does not wait for another checkpoint, such as a gateway's long one after a vacuum.
            if not (busy and pages < 0) or time.monotonic() > deadline:
                return not busy
            time.sleep(LOOK_AGAIN)
    return False


def _vacuum(database: Database, tables: Iterable[str]) -> None:
    """Not FULL, which would lock each table for longer than a lease lasts. ANALYZE renews the planner's samples."""
    with database.reporting_outages(), database.engine.connect() as connection:
        connection.execution_options(isolation_level="AUTOCOMMIT")
        for table in tables:
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {connection.dialect.identifier_preparer.quote(table)}")
