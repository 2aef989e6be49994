"""Looks for feeds and ticks that are due. Each poll has a task of its own, so none waits for another."""

import contextlib

from gateway.config.posting import FeedSettings
from gateway.features.proactive.posting import fetching, poll_state
from gateway.features.proactive.posting.poll_state import Key
from gateway.runtime.runtime import Services
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables.schedules import Timing

LOOK_EVERY = 1.0
MOST_AT_ONCE = 100


class FeedPoller:
    def __init__(self, services: Services) -> None:
        self._services, self._store = services, services.store
        self._digest: str | None = None
        self._feeds: dict[Key, FeedSettings] = {}
        self._ticks: dict[Key, Timing] = {}
        self._polling: set[Key] = set()

    async def check(self) -> None:
        services, project = self._services, self._services.project
        if project.digest != self._digest:
            if await self._store.read(poll_state.is_needed, project):
                await self._store.write(poll_state.follow_files, project)
            self._feeds, self._ticks, self._digest = (
                poll_state.feeds(project),
                poll_state.ticks(project),
                project.digest,
            )
        if not (self._feeds or self._ticks):
            return
        for key in await self._store.read(poll_state.due, services.process, frozenset(self._polling)):
            if timing := self._ticks.get(key):
                await self._store.write(poll_state.tick, project, key, timing)
            elif (feed := self._feeds.get(key)) and key not in self._polling and len(self._polling) < MOST_AT_ONCE:
                self._polling.add(key)
                services.spawn(self._poll(key, feed))

    async def _poll(self, key: Key, feed: FeedSettings) -> None:
        services = self._services
        try:
            with contextlib.suppress(StoreDown):  # it is still due
                if claimed := await self._store.write(poll_state.claim, key, services.process):
                    result = await fetching.poll(services.project, services.secrets, feed, claimed)
                    label = services.secrets.mask(feed.label)
                    await self._store.write(poll_state.store_poll, services.project, claimed, result, label)
        finally:
            self._polling.discard(key)
