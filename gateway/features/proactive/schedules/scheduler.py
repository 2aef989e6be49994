"""APScheduler fires every schedule, tick and feed poll. What a job then starts is claimed in the database.

Its jobs are kept in memory, since its own stores cannot be shared by processes or join a transaction. The rows are
what lasts, and `follow` gives each a job shortly before its time.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from gateway.core.clock import utc
from gateway.features.proactive.schedules import LOOK_EVERY, occurrences, timetable
from gateway.features.proactive.schedules.tables import Plan, Schedule, Timing
from gateway.features.proactive.schedules.times import times_after
from gateway.features.proactive.schedules.tools import SCHEDULING
from gateway.runtime.runtime import Services
from gateway.storage.db.database import StoreDown
from gateway.storage.db.transaction import Tx

LOOK_AHEAD = 5.0

CHANGES_AT_ONCE = 100
STARTS_AT_ONCE = 25  # so that other writers get their turn


class Job(NamedTuple):
    """Work that is next due `at` a time, and then as `timing` says. `run` returns False if it was not due after all."""

    id: str
    run: Callable[[], Awaitable[bool]]
    at: float
    timing: Timing | None = None


class TimingTrigger(BaseTrigger):  # type: ignore[misc]
    """A trigger with Vixie cron's meaning. In `CronTrigger`, weekday 0 is Monday, and both day fields must match."""

    def __init__(self, timing: Timing | None) -> None:
        self._timing = timing

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime | None:
        last = (previous_fire_time or now).timestamp()
        following = self._timing and next(times_after(self._timing, max(last, now.timestamp()), last), None)
        return utc(following) if following else None


class Jobs:
    """A process's APScheduler."""

    def __init__(self, services: Services, scheduler: AsyncIOScheduler) -> None:
        self._services, self._scheduler = services, scheduler
        self._overdue: dict[str, asyncio.Event] = {}
        self._running: set[str] = set()

    async def follow(self, jobs: Sequence[Job]) -> None:
        """Add these, or move them to their time. Returns once those that are overdue have fired."""
        clock = self._services.clock
        for job in jobs:
            if job.id in self._running:
                continue
            at = utc(job.at)
            if job.at <= clock.now():
                self._overdue.setdefault(job.id, asyncio.Event())
                at = min(at, datetime.now(UTC))  # APScheduler reads the system's clock, and not ours
            elif job.id in self._overdue or ((held := self._scheduler.get_job(job.id)) and held.next_run_time == at):
                continue
            trigger = TimingTrigger(job.timing)
            self._scheduler.add_job(self._fire, trigger, [job], id=job.id, next_run_time=at, replace_existing=True)
        for fired in list(self._overdue.values()):
            await clock.wait(fired, LOOK_EVERY)

    async def _fire(self, job: Job) -> None:
        """A coroutine, so that APScheduler calls it on the event loop."""
        if job.id not in self._running:
            self._running.add(job.id)
            self._services.spawn(self._run(job))
        if fired := self._overdue.pop(job.id, None):
            fired.set()

    async def _run(self, job: Job) -> None:
        try:
            with contextlib.suppress(StoreDown):  # its row is still due
                if not await job.run() and self._scheduler.get_job(job.id):
                    self._scheduler.remove_job(job.id)
        finally:
            self._running.discard(job.id)


@contextlib.asynccontextmanager
async def open_jobs(services: Services) -> AsyncIterator[Jobs]:
    # Whether a run is too late is judged with its claim, which records the miss.
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    scheduler.start()
    try:
        yield Jobs(services, scheduler)
    finally:
        scheduler.shutdown(wait=False)


class Scheduler:
    """What keeps the table of schedules in step with the seeds' files, and the jobs in step with the table."""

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
