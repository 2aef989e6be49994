"""Keeps the table of schedules in step with the seeds' files, and APScheduler's jobs in step with the table."""

import asyncio
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial

from gateway.features.proactive.schedules import occurrences, timetable
from gateway.features.proactive.schedules.jobs import LOOK_AHEAD, Job, open_jobs
from gateway.features.proactive.schedules.tables import Plan, Schedule
from gateway.features.proactive.schedules.tools import SCHEDULING
from gateway.runtime.runtime import Services
from gateway.storage.db.transaction import Tx

CHANGES_AT_ONCE = 100
STARTS_AT_ONCE = 25  # so that other writers get their turn


class Scheduler:
    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._digest: str | None = None
        self._in_use = False
        self._starts = asyncio.Semaphore(STARTS_AT_ONCE)

    async def check(self) -> None:
        await self._follow_files()
        if self._in_use and (rows := await self._store.read(occurrences.upcoming, LOOK_AHEAD)):
            jobs = await self._services.resource(open_jobs)
            await jobs.follow([self._job(row) for row in rows])

    def _job(self, row: Schedule) -> Job:
        start = partial(self._start, timetable.Key.of(row))
        return Job(f"schedule {row.seed} {row.name}", start, row.wake_at or 0, row.plan.timing)

    async def _start(self, key: timetable.Key) -> bool:
        async with self._starts:
            return await self._store.write(occurrences.start_if_due, self._services.project, key)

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


def _apply(tx: Tx, changes: Sequence[tuple[timetable.Key, Plan | None]]) -> None:
    for key, plan in changes:
        timetable.put(tx, key, plan)


async def check(services: Services) -> None:
    await (await services.resource(_open)).check()


def _open(services: Services) -> nullcontext[Scheduler]:
    return nullcontext(Scheduler(services))
