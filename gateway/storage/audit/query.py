"""Reading the chain, a page at a time so that memory stays flat."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Executable, Select, Text, select, type_coerce

from gateway.storage.db.store import Store
from gateway.storage.db.tables import AuditEntry, AuditText
from gateway.storage.db.transaction import Tx, table_of

PAGE = 1000
Entry = dict[str, Any]
"""A line of an export: the signed fields, `hash` and `signature`, and `text` with its `salt` unless that is erased."""


@dataclass(frozen=True)
class Filter:
    after: int = 0
    since: str = ""
    seed: str | None = None
    action: str | None = None
    actors: tuple[str, ...] = ()


def entries(store: Store, only: Filter) -> Iterator[Entry]:
    after = only.after
    while page := store.read_now(_page, only, after):
        yield from page
        after = page[-1]["seq"]


def stored_rows(store: Store) -> Iterator[Entry]:
    """Every row, whatever its number, with the columns that it is found by: `about`, and its text's `person`."""
    chain = table_of(AuditEntry).c
    filed = whole_entries().add_columns(chain.about, table_of(AuditText).c.person)
    query = rest = filed.order_by(chain.seq).limit(PAGE)
    while page := store.read_now(fetch, rest):
        rest = query.where(chain.seq > page[-1]["seq"])
        yield from page


def whole_entries() -> Select[*tuple[Any, ...]]:
    """A query to narrow, and then to give to `fetch`."""
    chain, texts = table_of(AuditEntry), table_of(AuditText)
    stored = (column for column in chain.c if column.name != "about")
    columns = (type_coerce(column, Text).label("details") if column.name == "details" else column for column in stored)
    return select(*columns, texts.c.salt, texts.c.text).outerjoin(texts, texts.c.seq == chain.c.seq)


def fetch(tx: Tx, query: Executable) -> list[Entry]:
    """A damaged row is passed on so that `verify` can name it, with any bytes as text."""
    rows = tx.connection.execute(query)
    names = list(rows.keys())
    found = [
        dict(zip(names, (str(each) if type(each) is bytes else each for each in row), strict=True)) for row in rows
    ]
    return [entry | {"details": _parsed(entry["details"])} for entry in found]


def _page(tx: Tx, only: Filter, after: int) -> list[Entry]:
    chain = table_of(AuditEntry)
    query = whole_entries().where(chain.c.seq > after, chain.c.at >= only.since).order_by(chain.c.seq).limit(PAGE)
    if only.seed:
        query = query.where(chain.c.seed == only.seed)
    if only.action:
        query = query.where(chain.c.action.startswith(only.action, autoescape=True))
    if only.actors:
        query = query.where(chain.c.actor.in_(only.actors))
    return fetch(tx, query)


def _parsed(details: str) -> object:
    with contextlib.suppress(RecursionError, TypeError, ValueError):
        return json.loads(details)
    return str(details)
