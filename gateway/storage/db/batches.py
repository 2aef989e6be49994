"""Changes to many rows, made so that a running gateway hardly waits for them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Text, delete, select, tuple_, type_coerce, update
from sqlmodel import SQLModel

from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx, table_of

R = TypeVar("R", bound=SQLModel)
Condition = ColumnElement[bool]
Keys = Sequence[tuple[object, ...]]

BATCH = 100
BREATHER = 0.02  # SQLite keeps no queue of writers, so another process gets its turn only in a gap


@dataclass(frozen=True)
class BatchUpdate:
    """A change to many rows, in batches.

    `treat` is given the condition for one batch of the rows that meet `where`, and returns how many it changed.
    """

    table: type[SQLModel]
    where: Condition
    treat: Callable[[Tx, Condition], int]

    @property
    def name(self) -> str:
        return table_of(self.table).name

    async def batches(self, store: Store) -> AsyncIterator[Keys]:
        """The search may read a whole table, so it takes no lock, and leaves the store's own reader free."""
        keys = await asyncio.to_thread(store.read_now, self._find)
        for start in range(0, len(keys), BATCH):
            await asyncio.sleep(BREATHER if start else 0)
            yield keys[start : start + BATCH]

    def apply(self, tx: Tx, keys: Keys) -> int:
        """`where` is asked again, since a row may have changed after it was found."""
        first, *more = columns = tuple(table_of(self.table).primary_key)
        among = tuple_(*columns).in_(keys) if more else first.in_([key for (key,) in keys])
        return self.treat(tx, among & self.where)

    def _find(self, tx: Tx) -> Keys:
        found = tx.connection.execute(select(*table_of(self.table).primary_key).where(self.where))
        return [tuple(row) for row in found]


def deleting(table: type[SQLModel], where: Condition) -> BatchUpdate:
    return BatchUpdate(table, where, lambda tx, batch: tx.connection.execute(delete(table).where(batch)).rowcount)


def setting(table: type[SQLModel], where: Condition, /, **values: object) -> BatchUpdate:
    statement = update(table_of(table)).values(values)
    return BatchUpdate(table, where, lambda tx, batch: tx.connection.execute(statement.where(batch)).rowcount)


def for_each(table: type[R], where: Condition, treat: Callable[[Tx, R], object]) -> BatchUpdate:
    """`treat` says whether it changed the row."""

    def treat_batch(tx: Tx, batch: Condition) -> int:
        return sum(bool(treat(tx, row)) for row in tx.rows(table, select(table_of(table)).where(batch)))

    return BatchUpdate(table, where, treat_batch)


def holds(document: Any, fragment: str) -> Condition:
    """Whether a JSON column has this in its text. It only narrows a search: SQLite ignores letter case here."""
    return type_coerce(document, Text).contains(fragment, autoescape=True)
