"""Statements that are run many times.

SQLite answers a look-up in a tenth of the time that SQLAlchemy takes to pass it on, and a turn makes some 35. So there,
SQLAlchemy compiles a statement and supplies its types' converters once, and the driver then runs it directly.
"""

import sqlite3
from collections.abc import Callable, Mapping
from typing import Any, cast

from sqlalchemy import ColumnDefault, Connection, Delete, Insert, Select, TextClause, Update
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

Statement = Select[*tuple[Any, ...]] | Insert | Update | Delete | TextClause
Parameters = Mapping[str, object]
Converters = dict[str, Callable[[Any], Any]]

_SQLITE = sqlite.dialect(paramstyle="named", dbapi=sqlite3)


class Prepared:
    """A prepared statement. It gives the results and the errors that `Connection.execute` would."""

    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self._compiled: dict[tuple[str, ...], _Compiled] = {}

    def rows(self, connection: Connection, parameters: Parameters) -> list[dict[str, Any]]:
        if compiled := self._direct(connection, parameters):
            return compiled.execute(connection, parameters)[0]
        return [row._asdict() for row in connection.execute(self.statement, parameters)]

    def run(self, connection: Connection, parameters: Parameters) -> int:
        """Returns how many rows it matched."""
        if compiled := self._direct(connection, parameters):
            return compiled.execute(connection, parameters)[1]
        return connection.execute(self.statement, parameters).rowcount

    def _direct(self, connection: Connection, parameters: Parameters) -> "_Compiled | None":
        """On Postgres the round trip is the larger cost, and SQLAlchemy has to see a connection fail."""
        if connection.dialect.name != _SQLITE.name:
            return None
        if (names := tuple(parameters)) not in self._compiled:  # they decide which columns are written
            self._compiled[names] = _Compiled(self.statement, names)
        return compiled if (compiled := self._compiled[names]).is_complete else None


class _Compiled:
    """A statement in SQLite's dialect. It is not complete if each run has to expand a list or compute a default."""

    def __init__(self, statement: Statement, names: tuple[str, ...]) -> None:
        compiled = statement.compile(dialect=_SQLITE, column_keys=list(names))
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        defaults = {column.key: column.default for column in compiled.insert_prefetch}
        defaults |= {column.key: column.onupdate for column in compiled.update_prefetch}
        fixed = {
            name: each.arg for name, each in defaults.items() if isinstance(each, ColumnDefault) and each.is_scalar
        }
        self.is_complete = fixed.keys() == defaults.keys() and not any(bind.expanding for bind in binds.values())
        self._sql = compiled.string
        self._constants = {name: bind.value for name, bind in binds.items() if not bind.required} | fixed
        self._encoders: Converters = {
            name: encode
            for name, bind in binds.items()
            if (encode := bind.type.dialect_impl(_SQLITE).bind_processor(_SQLITE))
        }
        columns = statement.selected_columns.items() if isinstance(statement, Select) else []
        self._columns = [name for name, _ in columns]
        self._decoders: Converters = {
            name: decode
            for name, column in columns
            if (decode := column.type.dialect_impl(_SQLITE).result_processor(_SQLITE, None))
        }

    def execute(self, connection: Connection, parameters: Parameters) -> tuple[list[dict[str, Any]], int]:
        driver = cast(sqlite3.Connection, connection.connection.dbapi_connection)
        try:
            cursor = driver.execute(self._sql, _converted({**self._constants, **parameters}, self._encoders))
            rows = cursor.fetchall()
        except sqlite3.Error as error:
            raise DBAPIError.instance(self._sql, None, error, sqlite3.Error) from error
        return [_converted(dict(zip(self._columns, row, strict=True)), self._decoders) for row in rows], cursor.rowcount


def _converted(values: dict[str, Any], converters: Converters) -> dict[str, Any]:
    for name, convert in converters.items():
        values[name] = convert(values[name])
    return values
