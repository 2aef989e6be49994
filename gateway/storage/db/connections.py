"""A connection that one thread keeps for itself.

On SQLite, going through the pool costs as much as a short transaction, and a connection that takes turns with others
has to read its pages afresh each time.
"""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager

from sqlalchemy import Connection

from gateway.storage.db.database import Database
from gateway.storage.db.prepared import directly


class PinnedConnection:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection: Connection | None = None
        self._usual_sync, self._flushes = 0, True

    def transaction(self, write: bool, flushed: bool = True) -> AbstractContextManager[Connection]:
        """A commit that is not `flushed` survives `kill -9`, and a power cut only once a later one is flushed."""
        return self._on_own_connection(write, flushed) if self._database.file else self._database.transaction(write)

    def close(self) -> None:
        if connection := self._connection:
            self._connection = None
            connection.invalidate()  # it may be in a transaction, or set not to flush, so the pool must not have it
            connection.close()

    @contextlib.contextmanager
    def _on_own_connection(self, write: bool, flushed: bool) -> Iterator[Connection]:
        with self._database.reporting_outages():
            try:
                connection = self._connection or self._connect()
                if flushed != self._flushes:
                    directly(connection, f"PRAGMA synchronous={self._usual_sync if flushed else 'NORMAL'}")
                    self._flushes = flushed
                directly(connection, "BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
                directly(connection, "COMMIT")
            except BaseException:
                self.close()  # which rolls back, whatever state the fault has left it in
                raise

    def _connect(self) -> Connection:
        connection = self._connection = self._database.engine.connect()
        ((self._usual_sync,),) = directly(connection, "PRAGMA synchronous")[0]
        self._flushes = True
        return connection
