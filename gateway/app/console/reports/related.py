"""The ids of turns and requests: which ones a word names, and which belong together."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from gateway.hitl.approvals.kinds import kinds_where
from gateway.storage.audit.damage import fetch_checked
from gateway.storage.audit.query import Entry, whole_entries
from gateway.storage.db.tables import Approval, AuditEntry, CallRow, TurnRow
from gateway.storage.db.transaction import Tx, table_of

MOST_ENTRIES = 300
MOST_NAMED = 5
SHORTEST_START = 6  # fewer characters would too often be both a word and the start of some id

_ID = re.compile(r"[#`(]?([a-z0-9]{1,32})(?:-[0-9][\w.-]*)?[`).,]*")  # a call's is its turn's and a number
_OF_CALLS = kinds_where(lambda kind: kind.about_call)
_BEFORE_OPENING = ("verdict", "call.ended")
_CHAIN = table_of(AuditEntry).c


@dataclass(frozen=True)
class Related:
    """The ids in a search. `ids` is those with all that belong to them, `turns` is the turns among them that are
    still stored, and `words` is the rest of the search. `ids` is None if no word is an id."""

    ids: set[str] | None
    turns: list[str]
    words: list[str]


def related(tx: Tx, words: Sequence[str]) -> Related:
    named = {word: _named(tx, word) for word in words}
    if not (ids := {id for each in named.values() for id in each}):
        return Related(None, [], list(words))
    ids |= _turns_of(tx, ids)
    turns = tx.values(select(table_of(TurnRow).c.id).where(table_of(TurnRow).c.id.in_(ids)))
    requests = requests_of(tx, entries_about(tx, ids))
    return Related({*ids, *requests}, sorted(turns), [word for word in words if not named[word]])


def entries_about(tx: Tx, ids: Collection[str]) -> list[Entry]:
    """One more than `MOST_ENTRIES` at most, the oldest first."""
    return fetch_checked(tx, whole_entries().where(_CHAIN.about.in_(ids)).order_by(_CHAIN.seq).limit(MOST_ENTRIES + 1))


def requests_of(tx: Tx, own: Sequence[Entry]) -> list[str]:
    """A turn's requests, by what is signed alone. A call's is opened right after its verdict or its ending."""
    after = _numbered(tx, [entry["seq"] + 1 for entry in own if entry["action"] in _BEFORE_OPENING])
    named = (entry["details"].get("approval") for entry in (*own, *filter(_opens_for_call, after)))
    return [id for id in named if isinstance(id, str)]


def _turns_of(tx: Tx, requests: Collection[str]) -> set[str]:
    """The rows also know of calls that joined a request, and the chain outlasts the rows."""
    openings = filter(_opens_for_call, entries_about(tx, requests))
    before = select(_CHAIN.about).where(_CHAIN.seq.in_([entry["seq"] - 1 for entry in openings]))
    signed = tx.values(before.where(_CHAIN.action.in_(_BEFORE_OPENING)))
    calls, approvals = tx.find(CallRow, approval=tuple(requests)), tx.find(Approval, id=tuple(requests))
    return {*signed, *(call.turn for call in calls), *(each.request.turn for each in approvals)} - {"", None}


def _named(tx: Tx, word: str) -> list[str]:
    """The id that the word is, or else those that it is the start of."""
    if not (match := _ID.fullmatch(word)):
        return []
    start, ids = match[1], select(_CHAIN.about).distinct()
    if (exact := tx.values(ids.where(_CHAIN.about == start).limit(1))) or len(start) < SHORTEST_START:
        return exact
    return tx.values(ids.where(_CHAIN.about.between(start, start + "z" * 32)).limit(MOST_NAMED))


def _numbered(tx: Tx, numbers: Collection[int]) -> list[Entry]:
    return fetch_checked(tx, whole_entries().where(_CHAIN.seq.in_(numbers)))


def _opens_for_call(entry: Entry) -> bool:
    return bool(entry["action"] == "approval.opened" and entry["details"].get("kind") in _OF_CALLS)
