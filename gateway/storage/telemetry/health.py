"""Stores the health that no other row shows, such as a model's last failure. `ops/health` reads it."""

import math
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

from sqlalchemy import bindparam, delete, or_
from sqlmodel import col, select

from gateway.core.clock import Clock
from gateway.core.secrets import Secrets, storable
from gateway.core.text import ellipsized
from gateway.storage.db.store import Store
from gateway.storage.db.tables import HealthReport, Level, Process
from gateway.storage.db.transaction import Tx

MODEL, MCP_SERVER, KNOWLEDGE, SETTINGS, VECTORS = "model", "MCP server", "knowledge", "settings", "vector store"

LONGEST_CAUSE = 400
REPEAT_AFTER = 10  # seconds, where another process may have said otherwise meanwhile

_LASTING = ""
_PROCESS = col(HealthReport.process)
_COUNTS = or_(_PROCESS == _LASTING, _PROCESS.in_(select(Process.id).where(col(Process.expires_at) > bindparam("now"))))


@dataclass(frozen=True)
class Condition:
    """How something is doing. Unless it is well, `cause` says why, and `fix` what an operator can do."""

    level: Level
    cause: str = ""
    fix: str = ""


WORKING = Condition(Level.OK)


def record(tx: Tx, kind: str, name: str, condition: Condition, process: str = _LASTING) -> None:
    """It keeps its `since` while its level stays the same. The caller masks the cause."""
    key = {"kind": kind, "name": name, "process": process}
    words = {"cause": condition.cause, "fix": condition.fix}
    if not tx.update(HealthReport, key | {"level": condition.level}, **words):
        tx.delete(HealthReport, **key)
        tx.insert(HealthReport, **key, **words, level=condition.level, since=tx.now)


def clear(tx: Tx, kind: str, name: str, process: str = _LASTING) -> None:
    tx.delete(HealthReport, kind=kind, name=name, process=process)


def reports(tx: Tx) -> list[HealthReport]:
    """Those that still count, the oldest first."""
    return tx.rows(HealthReport, select(HealthReport).where(_COUNTS).order_by(col(HealthReport.since)), now=tx.now)


def drop_lapsed(tx: Tx) -> None:
    """Those of processes that have ended."""
    tx.connection.execute(delete(HealthReport).where(~_COUNTS), {"now": tx.now})


@dataclass
class _Part:
    by_source: dict[Hashable, Condition] = field(default_factory=dict)
    stored: Condition | None = None
    repeat_at: float = math.inf


class HealthReporter:
    """The writer of one process's reports. It writes only what has changed, and with no commit of its own.

    Without a `process` it writes nothing: a command has its own environment, and says nothing about the gateway's.
    """

    def __init__(self, store: Store, clock: Clock, secrets: Secrets, process: str | None) -> None:
        self._store, self._clock, self._secrets, self._process = store, clock, secrets, process
        self._parts: dict[tuple[str, str], _Part] = {}

    def report(self, kind: str, name: str, condition: Condition, source: Hashable = None) -> None:
        """Where one name stands for several `source`s, as for a model with two keys, the worst of them counts."""
        if not self._process:
            return
        part, now = self._parts.setdefault((kind, name), _Part()), self._clock.monotonic()
        part.by_source[source] = condition
        worst = max(part.by_source.values(), key=lambda each: each.level.rank)
        if worst != part.stored or now >= part.repeat_at:
            part.stored, part.repeat_at = worst, now + REPEAT_AFTER if self._store.database.url else math.inf
            cause = ellipsized(" ".join(storable(self._secrets.mask(worst.cause)).split()), LONGEST_CAUSE)
            self._store.write_later(_store, kind, name, Condition(worst.level, cause, worst.fix), self._process)

    def forget(self, kind: str, name: str) -> None:
        if self._process and self._parts.pop((kind, name), None):
            self._store.write_later(clear, kind, name, self._process)

    def keep_only(self, kind: str, names: Collection[str]) -> None:
        for name in [name for its_kind, name in self._parts if its_kind == kind and name not in names]:
            self.forget(kind, name)


def _store(tx: Tx, kind: str, name: str, condition: Condition, process: str) -> None:
    """All processes call the same model, so the last to have done so speaks for them. Each has its own MCP servers."""
    if kind == MODEL:
        others = delete(HealthReport).filter_by(kind=kind, name=name).where(col(HealthReport.process) != process)
        tx.connection.execute(others)
    record(tx, kind, name, condition, process)
