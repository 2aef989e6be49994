"""The daily sums of usage, and the time zone whose days they follow.

After `timezone` changes, they are summed anew from the requests, a day at a time. Until that is done, readers
go to the requests themselves, which is slower and gives the same figures.
"""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Table, func, insert, literal, select

from gateway.config.project import Project
from gateway.features.usage.tables import GROUPS, SUMMED, UsageDay, UsageRow
from gateway.runtime.runtime import Services
from gateway.storage.db.transaction import Tx, table_of

_NOTE = "usage days"
_DAYS, _REQUESTS = table_of(UsageDay), table_of(UsageRow)


class _Sums(BaseModel):
    """The state of the daily sums. The requests since `lacking_from` are yet to be summed."""

    zone: str
    lacking_from: float | None = None


class Rows(NamedTuple):
    """The usage of a period: a table, and the conditions that select it there."""

    table: Table
    conditions: list[ColumnElement[bool]]


def usage_since(tx: Tx, project: Project, since: date | float | None) -> Rows:
    """The daily sums wherever they will do, and else the requests."""
    if isinstance(since, date | None) and _are_current(tx, project):
        return Rows(_DAYS, [_DAYS.c.day >= since.isoformat()] if since else [])
    start = _midnight(since, project.settings.timezone) if isinstance(since, date) else since
    return Rows(_REQUESTS, [] if start is None else [_REQUESTS.c.started_at >= start])


def usage_today(tx: Tx, project: Project) -> Rows:
    today = project.local_time(tx.now).date()
    if _are_current(tx, project):
        return Rows(_DAYS, [_DAYS.c.day == today.isoformat()])
    return Rows(_REQUESTS, _during(today, project.settings.timezone))


def day_for(tx: Tx, project: Project, moment: float) -> str:
    """The day whose sums a request is added to. It is in their zone, since this process may be behind a change."""
    if not (sums := _state(tx)):
        sums = _Sums(zone=project.settings.timezone)
        if _first_request(tx, 0) is None:  # or else an older release wrote the sums, in a zone that it did not note
            tx.remember(_NOTE, sums.model_dump_json())
    return _date(moment, sums.zone).isoformat()


async def follow_timezone(services: Services) -> None:
    while await services.store.read(_are_behind, services.project):
        await services.store.write(_sum_a_day, services.project.settings.timezone)


def _sum_a_day(tx: Tx, zone: str) -> None:
    sums = _state(tx)
    if not sums or sums.zone != zone:
        tx.delete(UsageDay)
        sums = _Sums(zone=zone, lacking_from=_first_request(tx, 0))
    if sums.lacking_from is not None:
        day = _date(sums.lacking_from, zone)
        groups = [_REQUESTS.c[name] for name in GROUPS if name != "day"]
        summed = select(literal(day.isoformat()), *groups, *(func.sum(_REQUESTS.c[name]) for name in SUMMED))
        columns = ["day", *(group.name for group in groups), *SUMMED]
        tx.delete(UsageDay, day=day.isoformat())
        tx.connection.execute(insert(_DAYS).from_select(columns, summed.where(*_during(day, zone)).group_by(*groups)))
        sums.lacking_from = _first_request(tx, _midnight(day + timedelta(1), zone))
    tx.remember(_NOTE, sums.model_dump_json())


def _state(tx: Tx) -> _Sums | None:
    return _Sums.model_validate_json(note) if (note := tx.recall(_NOTE)) else None


def _are_current(tx: Tx, project: Project) -> bool:
    return _state(tx) == _Sums(zone=project.settings.timezone)


def _are_behind(tx: Tx, project: Project) -> bool:
    return not _are_current(tx, project) and _first_request(tx, 0) is not None


def _first_request(tx: Tx, since: float) -> float | None:
    earliest = select(func.min(_REQUESTS.c.started_at)).where(_REQUESTS.c.started_at >= since)
    first: float | None = tx.values(earliest)[0]
    return first


def _during(day: date, zone: str) -> list[ColumnElement[bool]]:
    started_at = _REQUESTS.c.started_at
    return [started_at >= _midnight(day, zone), started_at < _midnight(day + timedelta(1), zone)]


def _date(moment: float, zone: str) -> date:
    return datetime.fromtimestamp(moment, ZoneInfo(zone)).date()


def _midnight(day: date, zone: str) -> float:
    return datetime.combine(day, time.min, ZoneInfo(zone)).timestamp()
