"""Entries that are no longer as they were written, and what is known to be wrong with the chain."""

import contextlib
from datetime import datetime

from sqlalchemy import Executable

from gateway.storage.audit.query import Entry, fetch, whole_entries
from gateway.storage.audit.verification import BrokenChain, fault_in
from gateway.storage.db.tables import AuditEntry, HealthReport, Level
from gateway.storage.db.transaction import Tx, table_of
from gateway.storage.telemetry import health

CHAIN = "audit chain"
NEWEST_CHECKED = 200
ADVICE = "Find out who changed the database, or restore a backup. Then press Verify, or run `seedgate audit verify`."

_NOTE = "damaged entry"
_YEARS = range(1970, 9000)
_CHAIN = table_of(AuditEntry).c


def time_of(written: object) -> float | None:
    """None if that is no time at which an entry could have been written."""
    with contextlib.suppress(TypeError, ValueError):
        if (at := datetime.fromisoformat(str(written))).tzinfo and at.year in _YEARS:
            return at.timestamp()
    return None


def is_damaged(entry: Entry) -> bool:
    """By the entry alone. Only a verification checks its signature, and its place in the chain."""
    has_shape = isinstance(entry["details"], dict) and time_of(entry["at"]) is not None
    return not has_shape or bool(fault_in(entry, entry["seq"], entry["previous"]))


def fetch_checked(tx: Tx, query: Executable) -> list[Entry]:
    """Entries for showing. One that is `damaged` has no `details` to rely on, and what is `stored` in their place."""
    return [
        entry | {"damaged": True, "details": {}, "stored": entry["details"]}
        if is_damaged(entry)
        else entry | {"damaged": False}
        for entry in fetch(tx, query)
    ]


def remember_damaged(tx: Tx, seq: int) -> None:
    tx.remember(_NOTE, str(seq))


def known_damaged(tx: Tx) -> int | None:
    """The number of a damaged entry: the last that a page came across, or else one of the newest."""
    seen = fetch(tx, whole_entries().where(_CHAIN.seq == int(seq))) if (seq := tx.recall(_NOTE)) else []
    newest = fetch(tx, whole_entries().order_by(_CHAIN.seq.desc()).limit(NEWEST_CHECKED))
    return next((entry["seq"] for entry in (*seen, *newest) if is_damaged(entry)), None)


def record_verification(tx: Tx, broken: BrokenChain | None) -> None:
    """A failure stays in the gateway's health, through restarts, until a verification passes."""
    tx.delete(HealthReport, kind=CHAIN)
    if broken:
        condition = health.Condition(Level.FAILING, f"The chain is broken. {broken}", ADVICE)
        health.record(tx, CHAIN, f"entry {broken.seq}", condition)


def failed_verification(tx: Tx) -> tuple[int, str] | None:
    """The entry at which the last verification failed, and why."""
    report = tx.get(HealthReport, kind=CHAIN)
    return (int(report.name.removeprefix("entry ")), report.cause) if report else None
