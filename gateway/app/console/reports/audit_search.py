"""Searching the audit chain, from the newest entry down."""

import contextlib
from bisect import bisect_left
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any

from pydantic import Field
from pydantic_core import from_json
from sqlalchemy import ColumnElement, Select, Text, func, null, select, type_coerce

from gateway.app.console.reports.names import Names
from gateway.app.console.reports.related import related
from gateway.app.console.reports.terms import Term, Terms, fold, has_all, ids_of
from gateway.config.project import Project
from gateway.storage.audit.chain import head
from gateway.storage.audit.damage import fetch_checked, time_of
from gateway.storage.audit.query import Entry, whole_entries
from gateway.storage.db.tables import AuditEntry, AuditText
from gateway.storage.db.transaction import Tx, table_of

PER_PAGE = 50
SEARCHED_AT_ONCE = 10_000
_BATCH = 1000

_SIGNED = ("answer", "post")
_CHAIN, _TEXTS = table_of(AuditEntry).c, table_of(AuditText).c


class Search(Terms):
    action: Term = ""
    actor: Term = ""
    before: Annotated[int, Field(ge=1, lt=2**63)] | None = None


@dataclass(frozen=True)
class Found:
    """A page of search results. `turns` are those that the ids in the search belong to.

    The next page is `before` that entry. If the search is `bounded`, it stopped there with its page not full.
    """

    search: Search
    entries: list[Entry]
    turns: list[str]
    before: int | None
    bounded: bool
    actions: list[str]
    head: tuple[int, str]


def find(tx: Tx, project: Project, search: Search, with_text: bool) -> Found:
    """Without text, none is searched either, or what matches would give it away. A chosen name counts as text."""
    newest, about, ids = head(tx), related(tx, search.words), ids_of(project, search.actor)
    names, name = Names(tx, project.people, chosen=with_text), [] if ids else fold(search.actor).split()
    end = min(search.before or newest[0] + 1, newest[0] + 1)
    if latest := search.latest(project):
        end = _first_after(tx, latest, end)

    indexed: list[ColumnElement[bool]] = [_CHAIN.seq < end]
    indexed += [_CHAIN.action == search.action] if search.action else []
    indexed += [] if about.ids is None else [_CHAIN.about.in_(about.ids)]
    scanned = ([_CHAIN.seed == search.seed] if search.seed else []) + ([_CHAIN.actor.in_(ids)] if ids else [])
    numbers = select(_CHAIN.seq).where(*indexed).order_by(_CHAIN.seq.desc())
    beyond = tx.values(numbers.offset(SEARCHED_AT_ONCE).limit(1)) if scanned or about.words or name else []
    numbers = numbers.where(*scanned, *(_CHAIN.seq > seq for seq in beyond))
    if about.words or name:
        with contextlib.closing(_matching(tx, numbers, about.words, name, names, with_text)) as matching:
            found = list(islice(matching, PER_PAGE + 1))
    else:
        found = tx.values(numbers.limit(PER_PAGE + 1))

    page = whole_entries().where(_CHAIN.seq.in_(found[:PER_PAGE])).order_by(_CHAIN.seq.desc())
    entries = names.added_to(fetch_checked(tx, page))
    if not with_text:
        entries = [entry | dict.fromkeys(("text", "salt", "text_hash")) for entry in entries]
    is_full = len(found) > PER_PAGE
    before = found[PER_PAGE - 1] if is_full else beyond[0] + 1 if beyond else None
    return Found(search, entries, about.turns, before, bool(beyond) and not is_full, _actions(tx), newest)


def latest(tx: Tx, action: str, most: int) -> list[Entry]:
    return fetch_checked(tx, whole_entries().where(_CHAIN.action == action).order_by(_CHAIN.seq.desc()).limit(most))


def detail(entry: Entry, name: str) -> object:
    return entry["details"].get(name)


def text_of(action: str, stored: str | None) -> str:
    """The text beside an entry. That of an answer comes inside its signed output."""
    if stored and action in _SIGNED:
        with contextlib.suppress(KeyError, TypeError, ValueError):
            return str(from_json(stored)["content"])
    return stored or ""


def _matching(
    tx: Tx, numbers: Select[Any], words: Sequence[str], name: Sequence[str], names: Names, with_text: bool
) -> Generator[int]:
    """Those entries that have all of `words` somewhere, and all of `name` in their actor's."""
    text = select(_TEXTS.text).where(_TEXTS.seq == _CHAIN.seq).scalar_subquery() if with_text and words else null()
    places = (_CHAIN.actor, _CHAIN.about, _CHAIN.action, _CHAIN.seed, type_coerce(_CHAIN.details, Text), text)
    with tx.connection.execute(numbers.add_columns(*places)) as rows:
        for batch in rows.partitions(_BATCH):
            names.look_up({row[1]: row[2] for row in batch})
            for seq, actor, _, action, seed, details, stored in batch:
                if name and not has_all(name, names[actor]):
                    continue
                person = f"{names[actor]} {actor or ''}"
                if has_all(words, f"{person} {action} {seed or ''} {details} {text_of(action, stored)}"):
                    yield seq


def _first_after(tx: Tx, moment: float, end: int) -> int:
    """The chain is in order of time, so halving it needs no index. A damaged time gives way to the next."""

    def is_after(seq: int) -> bool:
        times = tx.values(select(_CHAIN.at).where(_CHAIN.seq >= seq).order_by(_CHAIN.seq).limit(5))
        return next(filter(None, map(time_of, times)), 0) > moment

    return 1 + bisect_left(range(1, end), True, key=is_after)


def _actions(tx: Tx) -> list[str]:
    """One step of the index for each: DISTINCT would read all of it."""
    actions = [""]
    while isinstance(
        following := tx.values(select(func.min(_CHAIN.action)).where(_CHAIN.action > actions[-1]))[0], str
    ):
        actions.append(following)
    return actions[1:]
