"""The record of model calls, and sums over it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, select, update
from sqlmodel import col

from gateway.config.project import Project
from gateway.features.usage.caps import day_of
from gateway.features.usage.days import day_for, usage_since
from gateway.features.usage.tables import COUNTS, GROUPS, SUMMED, UsageDay, UsageRow
from gateway.llm.client.usage import ModelCall
from gateway.storage.db.batches import BatchUpdate, setting
from gateway.storage.db.prepared import Prepared
from gateway.storage.db.subject import Subject
from gateway.storage.db.transaction import Tx, table_of

NOBODY = "(erased)"

FIGURES = (*COUNTS, "total_tokens", "cost_usd")

Totals = dict[str, str | int | float | None]

_QUARTER_HOUR = 900  # in every time zone, a day begins on one
_DAYS = table_of(UsageDay)
_ADD_TO_DAY = Prepared(
    update(_DAYS)
    .where(*(_DAYS.c[name] == bindparam(f"its_{name}") for name in GROUPS))
    .values({name: _DAYS.c[name] + bindparam(f"its_{name}") for name in SUMMED})
)


def record(tx: Tx, project: Project, call: ModelCall, turn: str, about: Mapping[str, str]) -> None:
    """`about` has each of `GROUPS` but the model and the day."""
    usage = call.usage
    spending = {
        **about,
        "day": day_for(tx, project, call.started_at),
        "model": call.model,
        "calls": 1,
        "failed_calls": int(not call.answered),
        "unpriced_calls": int(usage.cost_usd is None),
        "prompt_tokens": usage.prompt_tokens,
        "cached_tokens": usage.cached_tokens,
        "completion_tokens": usage.completion_tokens,
        "cost_usd": usage.cost_usd or 0.0,
    }
    timing = {"started_at": call.started_at, "seconds": call.seconds}
    tx.insert(UsageRow, **spending, **timing, turn=turn, finish_reason=call.finish_reason)
    if not _ADD_TO_DAY.run(tx.connection, {f"its_{name}": value for name, value in spending.items()}):
        tx.insert(UsageDay, **spending)


def calls_of(tx: Tx, turn: str) -> list[UsageRow]:
    return tx.find(UsageRow, "started_at id", turn=turn)


def totals(
    tx: Tx,
    project: Project,
    by: Sequence[str],
    since: date | float | None = None,
    where: Mapping[str, str] | None = None,
) -> list[Totals]:
    """One row for each mix of the `GROUPS` in `by`, with its `FIGURES`. `where` narrows it by groups too."""
    table, period = usage_since(tx, project, since)
    columns: dict[str, ColumnElement[Any]] = dict(table.c.items())
    keys: dict[str, Callable[[Any], str]] = {"person": project.people.key}
    if table is not _DAYS:
        columns["day"] = func.floor(table.c.started_at / _QUARTER_HOUR).label("quarter")
        keys["day"] = lambda quarter: day_of(project, quarter * _QUARTER_HOUR)
    groups = [columns[name] for name in by]
    query = select(*groups, *(func.sum(columns[name]) for name in SUMMED)).group_by(*groups)
    query = query.where(*period, *(columns[name] == value for name, value in (where or {}).items()))
    merged: dict[tuple[str, ...], Counter[str]] = {}
    for row in tx.connection.execute(query):  # a person's ids, and a day's quarters, are put together here
        key = tuple(keys.get(name, str)(value) for name, value in zip(by, row, strict=False))
        merged.setdefault(key, Counter()).update(dict(zip(SUMMED, (each or 0 for each in row[len(by) :]), strict=True)))
    return [
        {name: value or None for name, value in zip(by, key, strict=True)} | _figures(sums)
        for key, sums in sorted(merged.items())
    ]


def _figures(sums: Mapping[str, float]) -> Totals:
    """With no price known at all, the cost is unknown, and not zero."""
    counts = {name: int(sums[name]) for name in COUNTS}
    cost = None if sums["unpriced_calls"] and not sums["cost_usd"] else round(float(sums["cost_usd"]), 8)
    return {**counts, "total_tokens": counts["prompt_tokens"] + counts["completion_tokens"], "cost_usd": cost}


def erase_requests(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    """The rows stay, so that the totals stay right."""
    return [setting(UsageRow, subject.owns(UsageRow.person), person=NOBODY)]


def erase_days(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    """Today's sums keep the id, or an erasure would renew a spent budget."""
    earlier = col(UsageDay.day) < day_of(project, now)
    return [setting(UsageDay, subject.owns(UsageDay.person) & earlier, person=NOBODY)]
