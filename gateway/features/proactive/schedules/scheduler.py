"""Wakes for the earliest schedule. However many there are, it holds one alarm, and the table holds all else."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from datetime import UTC
from typing import TYPE_CHECKING

from gateway.core.clock import utc
from gateway.core.tasks import repeating
from gateway.features.proactive.schedules import occurrences, timetable
from gateway.features.proactive.schedules.tools import SCHEDULING
from gateway.runtime.runtime import Services
from gateway.storage.db.tables.schedules import Plan, Schedule
from gateway.storage.db.transaction import Tx

if TYPE_CHECKING:
    from apscheduler.schedulers.asyncio import AsyncIOScheduler

LOOK_EVERY = 1.0  # for what commands and other processes have changed
CHANGES_AT_ONCE = 100


class Scheduler:
    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._woken = asyncio.Event()
        self._digest: str | None = None
        self._in_use = False
        self._alarms: AsyncIOScheduler | None = None
        self._alarm_at: float | None = None

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with repeating(self._services.clock, self.check, LOOK_EVERY, self._woken):
                yield
        finally:
            if self._alarms:
                self._alarms.shutdown(wait=False)

    async def check(self) -> None:
        """Start whatever is due, and set the alarm for what comes next."""
        await self._follow_files()
        while self._in_use and (wake_at := await self._store.read(occurrences.earliest)) is not None:
            if wake_at > self._services.clock.now():
                self._set_alarm(wake_at)
                return
            await self._store.write(occurrences.start_due, self._services.project)

    async def _follow_files(self) -> None:
        if (project := self._services.project).digest == self._digest:
            return
        plans = await asyncio.to_thread(timetable.planned, project, self._services.secrets)
        changes = await self._store.read(timetable.differences, plans)
        for start in range(0, len(changes), CHANGES_AT_ONCE):
            await self._store.write(_apply, changes[start : start + CHANGES_AT_ONCE])
        may_add = any(name in seed.tools for seed in project.seeds.values() for name in SCHEDULING)
        self._in_use = may_add or await self._store.read(lambda tx: tx.get(Schedule)) is not None
        self._digest = project.digest

    def _set_alarm(self, moment: float) -> None:
        if moment == self._alarm_at:
            return
        if not self._alarms:
            from apscheduler.schedulers.asyncio import AsyncIOScheduler

            self._alarms = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
            self._alarms.start()
        self._alarms.add_job(self._ring, "date", run_date=utc(moment), id="earliest", replace_existing=True)
        self._alarm_at = moment

    async def _ring(self) -> None:
        """A coroutine, so that APScheduler runs it on the event loop."""
        self._woken.set()


def _apply(tx: Tx, changes: Sequence[tuple[timetable.Key, Plan | None]]) -> None:
    for key, plan in changes:
        timetable.put(tx, key, plan)
