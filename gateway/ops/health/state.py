"""The state of one part."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from gateway.storage.db.tables import HealthReport, Level

ACCOUNT, BUDGET, SCHEDULE, SEED = "account", "budget", "schedule", "seed"


@dataclass(frozen=True)
class Health:
    """The present state of one part of a gateway.

    `state` is the word for people, and `level` the one for programs. A part may belong to one `seed`.
    One that belongs to a `person` is not named in the metrics.
    """

    kind: str
    name: str
    level: Level
    state: str
    cause: str = ""
    fix: str = ""
    since: float | None = None
    seed: str | None = None
    person: str | None = None

    @classmethod
    def reported(cls, report: HealthReport) -> Self:
        level = Level(report.level)
        state = "healthy" if level == Level.OK else level.value
        return cls(report.kind, report.name, level, state, report.cause, report.fix, report.since)

    @classmethod
    def untried(cls, kind: str, name: str) -> Self:
        return cls(kind, name, Level.IDLE, "untried")

    @property
    def needs_attention(self) -> bool:
        return self.level in (Level.WARNING, Level.FAILING)


def worst_first(states: Iterable[Health]) -> list[Health]:
    """Equals keep their order."""
    return sorted(states, key=lambda each: -each.level.rank)


def needing_attention(states: Iterable[Health]) -> list[Health]:
    return worst_first(each for each in states if each.needs_attention)
