"""Collections in SQL. Entries are added and removed only here, so that every process's index hears of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, insert, select

from gateway.features.search.tables import Collection, Entry, Moment
from gateway.storage.db.batches import BatchUpdate, Condition
from gateway.storage.db.transaction import Tx, table_of

PAGE = 1000


class Mark(NamedTuple):
    """How much of a collection's history has been seen."""

    added: int = 0
    removed: int = 0


class Changes(NamedTuple):
    """What changed in a collection.

    `added` has each entry's id, partition, text and moment. `living` is every id that is left, if any were removed.
    """

    mark: Mark
    added: Sequence[tuple[str, str, str, Moment | None]] = ()
    living: frozenset[str] | None = None
    is_all: bool = True


def add(tx: Tx, table: type[Entry], collection: str, rows: Sequence[Mapping[str, object]]) -> None:
    if not (state := tx.get(Collection, name=collection)):
        tx.insert(Collection, name=collection)
    last = state.added if state else 0
    tx.update(Collection, {"name": collection}, added=last + len(rows))
    placed = [{**row, "collection": collection, "position": position} for position, row in enumerate(rows, last + 1)]
    if placed:
        tx.connection.execute(insert(table_of(table)), placed)


def remove(tx: Tx, table: type[Entry], *conditions: ColumnElement[bool]) -> int:
    rows = table_of(table)
    counts = Counter(tx.values(delete(rows).where(*conditions).returning(rows.c.collection)))
    for name, count in counts.items():
        tx.update(Collection, {"name": name}, removed=tx.one(Collection, name=name).removed + count)
    return counts.total()


def changes(tx: Tx, table: type[Entry], collection: str, seen: Mark) -> Changes:
    """A page at a time, so that a large collection keeps no other reader waiting."""
    state = tx.get(Collection, name=collection)
    if not state or (state.added, state.removed) == seen:
        return Changes(seen)
    columns = table_of(table).c
    ours = columns.collection == collection
    wanted = ("id", "partition", "text", "position", *table.moment_columns())
    newer = select(*(columns[name] for name in wanted)).where(ours, columns.position > seen.added)
    rows = tx.connection.execute(newer.order_by(columns.position).limit(PAGE)).all()
    is_all = len(rows) < PAGE
    some_went = seen.added and state.removed != seen.removed
    living = frozenset(tx.values(select(columns.id).where(ours))) if some_went else None
    mark = Mark(state.added if is_all else rows[-1].position, state.removed)
    return Changes(mark, [(row.id, row.partition, row.text, table.moment(row)) for row in rows], living, is_all)


def removing(table: type[Entry], where: Condition) -> BatchUpdate:
    return BatchUpdate(table, where, lambda tx, batch: remove(tx, table, batch))
