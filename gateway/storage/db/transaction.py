"""One transaction, and short ways to say the common statements."""

import functools
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    update,
)
from sqlalchemy.orm import configure_mappers
from sqlmodel import SQLModel

from gateway.storage.db.prepared import Prepared
from gateway.storage.db.tables import Note

R = TypeVar("R", bound=SQLModel)
Shape = tuple[tuple[str, type], ...]


@dataclass(frozen=True)
class TurnQueued:
    conversation: str


@dataclass(frozen=True)
class StopAsked:
    pass


@dataclass(frozen=True)
class DeliveryDue:
    account: str
    chat: str


@dataclass(frozen=True)
class FileSettled:
    topic: str | None


Signal = TurnQueued | StopAsked | DeliveryDue | FileSettled
"""Tells this process at once what others find by polling."""


@dataclass
class Tx:
    """One transaction.

    Rows come back as read-only instances of their table's class. They belong to no ORM session, which would cost
    three times as much.

    In a condition, None means IS NULL and a tuple means IN.
    """

    connection: Connection
    now: float
    sign: Callable[[bytes], bytes]
    signals: list[Signal] = field(default_factory=list)

    def find(self, table: type[R], order: str = "", limit: int | None = None, **where: object) -> list[R]:
        """`order` is a list of columns, each with a minus sign to sort it downwards."""
        return self.rows(table, _select(table, _shape(where), order, limit), **_bound(where))

    def get(self, table: type[R], order: str = "", **where: object) -> R | None:
        return next(iter(self.find(table, order, 1, **where)), None)

    def one(self, table: type[R], **where: object) -> R:
        (row,) = self.find(table, "", None, **where)
        return row

    def rows(self, table: type[R], statement: Executable | Prepared, **parameters: object) -> list[R]:
        """`statement` selects whole rows of `table`."""
        if isinstance(statement, Prepared):
            return [as_instance(table, row) for row in statement.rows(self.connection, parameters)]
        return [as_instance(table, row._asdict()) for row in self.connection.execute(statement, parameters).all()]

    def values(self, statement: Executable, **parameters: object) -> list[Any]:
        return list(self.connection.execute(statement, parameters).scalars())

    def count(self, table: type[SQLModel], *conditions: Any) -> int:
        return self.connection.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()

    def insert(self, table: type[SQLModel], /, **values: object) -> None:
        _insert(table).run(self.connection, _checked(table, values))

    def update(self, table: type[SQLModel], where: Mapping[str, object], /, **values: object) -> int:
        """Returns how many rows matched, so a condition on a version makes it a compare-and-swap."""
        return _update(table, _shape(where)).run(self.connection, _bound(where) | _checked(table, values))

    def delete(self, table: type[SQLModel], **where: object) -> int:
        return _delete(table, _shape(where)).run(self.connection, _bound(where))

    def recall(self, key: str) -> str | None:
        note = self.get(Note, key=key)
        return note.value if note else None

    def remember(self, key: str, value: str) -> None:
        if not self.update(Note, {"key": key}, value=value):
            self.insert(Note, key=key, value=value)


def new_id(length: int = 12) -> str:
    """Unguessable, and free of characters that are easy to mistake."""
    return "".join("abcdefghjkmnpqrstuvwxyz023456789"[byte % 32] for byte in secrets.token_bytes(length))


def table_of(table: type[SQLModel]) -> Table:
    return SQLModel.metadata.tables[str(table.__tablename__)]


def as_instance(table: type[R], values: Mapping[str, Any]) -> R:
    if missing := _fields(table) - values.keys():
        raise TypeError(f"A row of {table.__name__} needs {', '.join(sorted(missing))} too")
    return cast(R, table.model_construct(**values))


@functools.cache
def _fields(table: type[SQLModel]) -> frozenset[str]:
    configure_mappers()  # an instance's attributes cannot be read before that
    return frozenset(table.model_fields)


def _column(table: type[SQLModel], name: str) -> ColumnElement[Any]:
    if name not in (columns := table_of(table).c):
        raise TypeError(f"{table.__name__} has no column `{name}`")
    return columns[name]


def _checked(table: type[SQLModel], values: dict[str, object]) -> dict[str, object]:
    """SQLAlchemy would drop a value that it has no column for."""
    for name in values.keys() - _fields(table):
        _column(table, name)
    return values


def _shape(where: Mapping[str, object]) -> Shape:
    return tuple((name, type(value)) for name, value in where.items())


def _bound(where: Mapping[str, object]) -> dict[str, object]:
    return {f"where_{name}": value for name, value in where.items() if value is not None}


def _conditions(table: type[SQLModel], shape: Shape) -> list[ColumnElement[bool]]:
    def condition(name: str, kind: type) -> ColumnElement[bool]:
        column = _column(table, name)
        if kind is tuple:
            return column.in_(bindparam(f"where_{name}", expanding=True))
        return column.is_(None) if kind is type(None) else column == bindparam(f"where_{name}")

    return [condition(name, kind) for name, kind in shape]


# Building a statement costs more than running it, so each is built once.


@functools.lru_cache(maxsize=512)
def _select(table: type[SQLModel], shape: Shape, order: str, limit: int | None) -> Prepared:
    keys = [_column(table, name[1:]).desc() if name.startswith("-") else _column(table, name) for name in order.split()]
    return Prepared(select(table_of(table)).where(*_conditions(table, shape)).order_by(*keys).limit(limit))


@functools.cache
def _insert(table: type[SQLModel]) -> Prepared:
    return Prepared(insert(table_of(table)))


@functools.cache
def _update(table: type[SQLModel], shape: Shape) -> Prepared:
    return Prepared(update(table_of(table)).where(*_conditions(table, shape)))


@functools.cache
def _delete(table: type[SQLModel], shape: Shape) -> Prepared:
    return Prepared(delete(table_of(table)).where(*_conditions(table, shape)))
