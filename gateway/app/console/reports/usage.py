"""What models were used for and what that cost, and how long approvals took."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlmodel import col, select

from gateway.app.console.reports.names import Names
from gateway.config.project import Project, Seed
from gateway.core.clock import format_duration
from gateway.core.people import Actor
from gateway.features.usage.caps import caps_on
from gateway.features.usage.ledger import Totals, totals
from gateway.hitl.approvals.kinds import kinds_where
from gateway.storage.audit.damage import time_of
from gateway.storage.db.tables import Approval, AuditEntry, Status
from gateway.storage.db.transaction import Tx

MOST_LABELS = 6
FILLED = 0.72

MOST_ROWS = 50
MOST_DECISIONS = 1000
_WAITS = (60, 300, 1800, 7200, 28800)
_NOBODY = Actor(id="", name="")  # only the budgets that are everybody's bind them


# The geometry of a column chart. It is in percent, so that the SVG fits any width and its text keeps its size.
@dataclass(frozen=True)
class Column:
    label: str
    value: float
    middle: float
    height: float
    labelled: bool


@dataclass(frozen=True)
class Chart:
    """A column chart. `top` is the value at full height."""

    columns: list[Column]
    width: float
    top: float


def chart(values: Mapping[str, float]) -> Chart:
    top, slot = _round_up(max(values.values())), 100 / len(values)
    every = math.ceil(len(values) / MOST_LABELS)
    columns = [
        Column(label, value, round((number + 0.5) * slot, 2), round(100 * value / top, 2), number % every == every // 2)
        for number, (label, value) in enumerate(values.items())
    ]
    return Chart(columns, round(slot * FILLED, 2), top)


def _round_up(value: float) -> float:
    """To a round number whose half is round too."""
    if not value:
        return 2
    unit = 10.0 ** math.ceil(math.log10(value) - 1)
    return next((step * unit for step in (2, 4, 6, 8) if step * unit >= value), 10 * unit)


class Period(BaseModel):
    days: Annotated[int, Field(ge=1, le=90)] = 30
    by: Literal["seed", "model", "person", "tenant", "role"] = "seed"


@dataclass(frozen=True)
class Spend:
    """Today's share of one budget."""

    holder: str
    share: float
    words: str


@dataclass(frozen=True)
class Usage:
    """The data of the usage page.

    `rows` is the largest of `groups`. `waits` is the seconds to each decision, the shortest first.
    """

    period: Period
    days: list[Totals]
    cost: Chart
    tokens: Chart
    rows: list[Totals]
    groups: int
    budgets: list[Spend]
    waits: list[float]
    waits_chart: Chart


def usage(tx: Tx, project: Project, period: Period, chosen_names: bool) -> Usage:
    first = project.local_time(tx.now).date() - timedelta(period.days - 1)
    dates = [first + timedelta(number) for number in range(period.days)]
    days, groups = (totals(tx, project, [by], first) for by in ("day", period.by))
    groups.sort(key=lambda row: (_figure(row, "cost_usd"), _figure(row, "total_tokens")), reverse=True)
    rows = groups[:MOST_ROWS]
    if period.by == "person":
        names = Names(tx, project.people, chosen_names)
        names.look_up({str(row["person"] or ""): None for row in rows})
        rows = [row | {"person": names[str(row["person"] or "")]} for row in rows]
    waits = sorted(_waits(tx, project, first))
    return Usage(
        period=period,
        days=days,
        cost=_daily(dates, days, "cost_usd"),
        tokens=_daily(dates, days, "total_tokens"),
        rows=rows,
        groups=len(groups),
        budgets=budgets(tx, project, project.seeds.values(), [None, *project.settings.tenants]),
        waits=waits,
        waits_chart=_histogram(waits),
    )


def budgets(tx: Tx, project: Project, seeds: Iterable[Seed], tenants: Sequence[str | None]) -> list[Spend]:
    caps = {cap.holder: cap for seed in seeds for tenant in tenants for cap in caps_on(project, seed, tenant, _NOBODY)}
    spent = [(cap, cap.spent(tx, project)) for cap in caps.values() if cap.is_daily]
    return [Spend(cap.holder, cap.share(amount), cap.describe(amount)) for cap, amount in spent]


def _figure(row: Totals, name: str) -> float:
    return float(row[name] or 0)


def _daily(dates: Sequence[date], days: Sequence[Totals], figure: str) -> Chart:
    values = {row["day"]: _figure(row, figure) for row in days}
    return chart({f"{day.day} {day:%b}": values.get(day.isoformat(), 0) for day in dates})


def _waits(tx: Tx, project: Project, first: date) -> list[float]:
    """Only the chain knows when each was decided. Nobody waits for a review, so those do not count."""
    decisions: list[Any] = []
    for status in (Status.APPROVED, Status.DENIED):
        query = select(AuditEntry.seq, AuditEntry.about, AuditEntry.at).where(AuditEntry.action == f"approval.{status}")
        decisions += tx.connection.execute(query.order_by(col(AuditEntry.seq).desc()).limit(MOST_DECISIONS))
    newest = sorted(decisions, key=lambda entry: entry.seq)[-MOST_DECISIONS:]
    decided = {entry.about: at for entry in newest if entry.about and (at := time_of(entry.at))}
    awaited = col(Approval.kind).in_(kinds_where(lambda kind: kind.awaited))
    opened = select(Approval.id, Approval.created_at).where(col(Approval.id).in_(decided), awaited)
    return [
        max(0, decided[approval.id] - approval.created_at)
        for approval in tx.connection.execute(opened)
        if project.local_time(decided[approval.id]).date() >= first
    ]


def _histogram(waits: Sequence[float]) -> Chart:
    counts = Counter(bisect_right(_WAITS, seconds) for seconds in waits)
    labels = [*(f"< {format_duration(bound)}" for bound in _WAITS), "longer"]
    return chart({label: counts[number] for number, label in enumerate(labels)})
