"""Gives feeds and ticks their jobs. Each poll has a task of its own, so none waits for another."""

import asyncio
from contextlib import nullcontext
from functools import partial

from gateway.config.posting import FeedSettings
from gateway.features.proactive.posting import fetching, poll_state
from gateway.features.proactive.posting.poll_state import Key
from gateway.features.proactive.schedules.scheduler import LOOK_AHEAD, Job, open_jobs
from gateway.features.proactive.schedules.tables import Timing
from gateway.runtime.runtime import Services

MOST_AT_ONCE = 100


class FeedPoller:
    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._digest: str | None = None
        self._feeds: dict[Key, FeedSettings] = {}
        self._ticks: dict[Key, Timing] = {}
        self._polls = asyncio.Semaphore(MOST_AT_ONCE)

    async def check(self) -> None:
        services, project = self._services, self._services.project
        if project.digest != self._digest:
            if await self._store.read(poll_state.is_needed, project):
                await self._store.write(poll_state.follow_files, project)
            self._feeds, self._ticks = poll_state.feeds(project), poll_state.ticks(project)
            self._digest = project.digest
        if (self._feeds or self._ticks) and (
            times := await self._store.read(poll_state.upcoming, services.process, LOOK_AHEAD)
        ):
            jobs = await services.resource(open_jobs)
            await jobs.follow(
                [Job(f"poll {key}", partial(self._run, key), at, self._ticks.get(key)) for key, at in times.items()]
            )

    async def _run(self, key: Key) -> bool:
        if timing := self._ticks.get(key):
            return await self._store.write(poll_state.tick, self._services.project, key, timing)
        services, store = self._services, self._store
        async with self._polls:
            feed = self._feeds.get(key)
            if not (feed and (claimed := await store.write(poll_state.claim, key, services.process))):
                return False
            result = await fetching.poll(services.project, services.secrets, feed, claimed)
            label, stored = services.secrets.mask(feed.label), False
            while not stored:
                stored = await store.write(poll_state.store_poll, services.project, claimed, result, label)
        return True


async def check(services: Services) -> None:
    await (await services.resource(_open)).check()


def _open(services: Services) -> nullcontext[FeedPoller]:
    return nullcontext(FeedPoller(services))
