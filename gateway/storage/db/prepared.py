"""A statement that is compiled once, and from then on goes straight to SQLite.

SQLAlchemy's way from a cached statement to the cursor takes longer than SQLite does, and a turn has some thirty.
"""

import functools
import sqlite3
from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from sqlalchemy import ColumnDefault, Connection, Insert, Select, Update
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

Query = Select[*tuple[Any, ...]]
Statement = Query | Insert | Update
Convert = Callable[[Any], Any] | None

_DIALECT = sqlite.dialect()


def fetch(connection: Connection, statement: Query, values: Mapping[str, object]) -> list[Any]:
    """Only for a statement that is built once: any other would be compiled every time."""
    if prepared := _prepared_for(connection, statement, values):
        return [prepared.row(raw) for raw in prepared.run(connection, values)[0]]
    return list(connection.execute(statement, values))


def change(connection: Connection, statement: Insert | Update, values: Mapping[str, object]) -> int:
    """Returns how many rows it touched."""
    if prepared := _prepared_for(connection, statement, values):
        return prepared.run(connection, values)[1]
    return connection.execute(statement, values).rowcount


def directly(connection: Connection, sql: str, bound: Sequence[object] = ()) -> tuple[list[Any], int]:
    """The rows and their count, on SQLite. Its errors are those that SQLAlchemy would raise."""
    try:
        cursor = cast(sqlite3.Connection, connection.connection.driver_connection).execute(sql, bound)
        return cursor.fetchall(), cursor.rowcount
    except sqlite3.Error as error:
        raise DBAPIError.instance(sql, None, error, sqlite3.Error, hide_parameters=True) from error


class _Prepared:
    def __init__(self, statement: Statement, compiled: SQLCompiler) -> None:
        self._sql = compiled.string
        self._defaults = {name: bind.value for name, bind in compiled.binds.items() if not bind.required}
        self._defaults |= {column.key: cast(ColumnDefault, column.default).arg for column in compiled.insert_prefetch}
        self._binds: list[tuple[str, Convert]] = [
            (name, compiled.binds[name].type.dialect_impl(_DIALECT).bind_processor(_DIALECT))
            for name in compiled.positiontup or ()
        ]
        columns: Any = statement.selected_columns if isinstance(statement, Select) else {}
        self._row: Any = namedtuple("Row", columns.keys(), rename=True)  # type: ignore[misc]
        self._results: list[Convert] = [
            column.type.dialect_impl(_DIALECT).result_processor(_DIALECT, None) for column in columns.values()
        ]

    def run(self, connection: Connection, values: Mapping[str, object]) -> tuple[list[Any], int]:
        given = {**self._defaults, **values}
        bound = [convert(given[name]) if convert else given[name] for name, convert in self._binds]
        return directly(connection, self._sql, bound)

    def row(self, raw: tuple[Any, ...]) -> Any:
        return self._row._make(
            [convert(each) if convert else each for convert, each in zip(self._results, raw, strict=True)]
        )


def _prepared_for(connection: Connection, statement: Statement, values: Mapping[str, object]) -> _Prepared | None:
    return _prepare(statement, tuple(values)) if connection.dialect.name == _DIALECT.name else None


@functools.lru_cache(maxsize=1024)
def _prepare(statement: Statement, names: tuple[str, ...]) -> _Prepared | None:
    """None where SQLAlchemy has work to do each time: a list for IN, or a default that is computed."""
    compiled = statement.compile(dialect=_DIALECT, column_keys=list(names))
    computed = any(not (column.default and column.default.is_scalar) for column in compiled.insert_prefetch)
    if compiled.post_compile_params or compiled.update_prefetch or computed:
        return None
    return _Prepared(statement, compiled)
