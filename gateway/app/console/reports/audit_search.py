"""Searching the audit chain, from the newest entry down."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, StringConstraints
from sqlalchemy import ColumnElement, Text, func, or_, select, type_coerce
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.clock import iso
from gateway.storage.audit.chain import head
from gateway.storage.audit.query import Entry, fetch, whole_entries
from gateway.storage.db.tables import AuditEntry, AuditText
from gateway.storage.db.transaction import Tx, table_of

PER_PAGE = 50
SEARCHED_AT_ONCE = 10_000

_Term = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
_CHAIN = table_of(AuditEntry).c


class Search(BaseModel):
    q: _Term = ""
    action: _Term = ""
    seed: _Term = ""
    actor: _Term = ""
    until: Annotated[date, Field(ge=date(1971, 1, 1), le=date(9000, 1, 1))] | None = None
    before: Annotated[int, Field(ge=1, lt=2**63)] | None = None


@dataclass(frozen=True)
class Found:
    """A page of search results.

    The next page is `before` that entry. If the search is `bounded`, it stopped there with its page not full.
    """

    search: Search
    entries: list[Entry]
    before: int | None
    bounded: bool
    actions: list[str]
    head: tuple[int, str]


def find(tx: Tx, project: Project, search: Search, with_text: bool) -> Found:
    """Without text, none is searched either, or what matches would give it away."""
    newest = head(tx)
    end = min(search.before or newest[0] + 1, newest[0] + 1)
    if search.until:
        midnight = datetime.combine(search.until, time.max, ZoneInfo(project.settings.timezone))
        end = _first_after(tx, iso(midnight.timestamp()), end)
    indexed, scanned = _conditions(tx, project, search, with_text)
    candidates = select(_CHAIN.seq).where(*indexed, _CHAIN.seq < end).order_by(_CHAIN.seq.desc())
    beyond = tx.values(candidates.offset(SEARCHED_AT_ONCE).limit(1)) if scanned else []
    floor = beyond[0] if beyond else 0
    query = whole_entries().where(*indexed, _CHAIN.seq.between(floor + 1, end - 1), *scanned)
    entries = fetch(tx, query.order_by(_CHAIN.seq.desc()).limit(PER_PAGE + 1))
    if not with_text:
        entries = [entry | dict.fromkeys(("text", "salt", "text_hash")) for entry in entries]
    if len(entries) > PER_PAGE:
        return Found(search, entries[:PER_PAGE], entries[PER_PAGE - 1]["seq"], False, _actions(tx), newest)
    return Found(search, entries, floor + 1 if floor else None, bool(floor), _actions(tx), newest)


def latest(tx: Tx, action: str, most: int) -> list[Entry]:
    return fetch(tx, whole_entries().where(_CHAIN.action == action).order_by(_CHAIN.seq.desc()).limit(most))


def detail(entry: Entry, name: str) -> object:
    """A damaged entry may have no details to speak of."""
    return entry["details"].get(name) if isinstance(entry["details"], dict) else None


def _conditions(
    tx: Tx, project: Project, search: Search, with_text: bool
) -> tuple[list[ColumnElement[bool]], list[ColumnElement[bool]]]:
    """Those that an index answers, and those for which each entry has to be read."""
    indexed, scanned = [], []
    if search.action:
        indexed.append(_CHAIN.action == search.action)
    if search.q and tx.values(select(_CHAIN.seq).where(_CHAIN.about == search.q).limit(1)):
        indexed.append(_CHAIN.about == search.q)
    elif search.q:
        places = (_CHAIN.action, _CHAIN.actor, type_coerce(_CHAIN.details, Text), *[col(AuditText.text)] * with_text)
        scanned.append(or_(*(place.icontains(search.q, autoescape=True) for place in places)))
    if search.seed:
        scanned.insert(0, _CHAIN.seed == search.seed)
    if search.actor:
        scanned.insert(0, _CHAIN.actor.in_(project.settings.people.get(search.actor, (search.actor,))))
    return indexed, scanned


def _first_after(tx: Tx, moment: str, end: int) -> int:
    """The chain is in order of time, so halving it needs no index."""

    def is_after(seq: int) -> bool:
        return any(at > moment for at in tx.values(select(_CHAIN.at).where(_CHAIN.seq == seq)))

    return 1 + bisect_left(range(1, end), True, key=is_after)


def _actions(tx: Tx) -> list[str]:
    """One step of the index for each: DISTINCT would read all of it."""
    actions = [""]
    while following := tx.values(select(func.min(_CHAIN.action)).where(_CHAIN.action > actions[-1]))[0]:
        actions.append(following)
    return actions[1:]
