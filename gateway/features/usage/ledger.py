"""The record of model calls, and sums over it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import bindparam, func, select, update
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.people import People
from gateway.features.usage.caps import day_of
from gateway.features.usage.tables import UsageDay, UsageRow
from gateway.llm.client.usage import ModelCall
from gateway.storage.db.batches import BatchUpdate, setting
from gateway.storage.db.subject import Subject
from gateway.storage.db.transaction import Tx, table_of

NOBODY = "(erased)"

GROUPS = ("seed", "person", "model", "tenant", "day", "role")
COUNTS = ("calls", "failed_calls", "unpriced_calls", "prompt_tokens", "cached_tokens", "completion_tokens")
FIGURES = (*COUNTS, "total_tokens", "cost_usd")

Totals = dict[str, str | int | float | None]

_SUMMED = (*COUNTS, "cost_usd")
_DAYS = table_of(UsageDay)
_ADD_TO_DAY = (
    update(_DAYS)
    .where(*(_DAYS.c[name] == bindparam(f"its_{name}") for name in GROUPS))
    .values({name: _DAYS.c[name] + bindparam(f"its_{name}") for name in _SUMMED})
)


def record(tx: Tx, call: ModelCall, turn: str, about: Mapping[str, str]) -> None:
    """`about` has each of `GROUPS` but the model."""
    usage = call.usage
    spending = {
        **about,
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
    if not tx.connection.execute(_ADD_TO_DAY, {f"its_{name}": value for name, value in spending.items()}).rowcount:
        tx.insert(UsageDay, **spending)


def calls_of(tx: Tx, turn: str) -> list[UsageRow]:
    return tx.find(UsageRow, "started_at id", turn=turn)


def totals(
    tx: Tx, people: People, by: Sequence[str], since: date | float | None = None, where: Mapping[str, str] | None = None
) -> list[Totals]:
    """One row for each mix of the `GROUPS` in `by`, with its `FIGURES`. `where` narrows it by groups too.

    From a date, it reads the daily sums. From a moment, it reads every request since.
    """
    columns = table_of(UsageDay if isinstance(since, date | None) else UsageRow).c
    groups = [columns[name] for name in by]
    query = select(*groups, *(func.sum(columns[name]) for name in _SUMMED)).group_by(*groups)
    query = query.where(*(columns[name] == value for name, value in (where or {}).items()))
    if since is not None:
        query = query.where(
            columns.day >= since.isoformat() if isinstance(since, date) else columns.started_at >= since
        )
    merged: dict[tuple[str, ...], Counter[str]] = {}
    for row in tx.connection.execute(query):  # one person's ids come apart, and are put together here
        key = tuple(people.key(value) if name == "person" else value for name, value in zip(by, row, strict=False))
        merged.setdefault(key, Counter()).update(
            dict(zip(_SUMMED, (each or 0 for each in row[len(by) :]), strict=True))
        )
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
