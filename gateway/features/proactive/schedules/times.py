"""When a schedule falls due."""

import itertools
import math
from collections.abc import Iterator
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from gateway.features.proactive.schedules.tables import Timing

_ROUNDING = 1e-4  # a time that is one of the steps must not come out as just before it


def times_after(timing: Timing, moment: float, anchor: float | None = None) -> Iterator[float]:
    """`every` steps from `anchor`, which is any one of its times, or else from `moment`."""
    if timing.cron:
        # In the second pass of a repeated hour, the next time on the wall can be one that is over.
        times = (each.timestamp() for each in CronSim(timing.cron, local(timing, moment)))
        yield from (time for time in times if time > moment)
    elif timing.every:
        anchor = moment if anchor is None else anchor
        first = math.floor((moment - anchor + _ROUNDING) / timing.every) + 1
        yield from (anchor + step * timing.every for step in itertools.count(first))
    elif timing.at is not None and timing.at > moment:
        yield timing.at


def first_time(timing: Timing, now: float) -> float | None:
    """An `at` that is past still counts, since it may be within its grace."""
    return timing.at or next(times_after(timing, now), None)


def catch_up(timing: Timing, due: float, now: float, grace: float) -> tuple[float | None, float | None]:
    """Of the times from `due` on: the last that has come and is within its grace, and the first that has not come."""
    latest = due if due > now - grace else None
    for time in times_after(timing, max(due, now - grace), due):
        if time > now:
            return latest, time
        latest = time
    return latest, None


def local(timing: Timing, moment: float) -> datetime:
    return datetime.fromtimestamp(moment, ZoneInfo(timing.zone))


def timestamp(moment: datetime, zone: str) -> float:
    """`zone` is for a time with no offset."""
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).timestamp()
