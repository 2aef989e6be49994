"""Reads what was written earlier."""

import logging
from collections.abc import AsyncIterator, Iterable
from datetime import datetime

from channels.events import Message, Place
from channels.failures import Refused
from channels.slack import inbound
from channels.slack.api import PAGE_SIZE, Api, Json, call, pages
from channels.slack.directory import Directory
from channels.slack.errors import ignoring

log = logging.getLogger(__name__)


def timestamp(moment: datetime) -> str:
    return f"{moment.timestamp():.6f}"


async def listed(api: Api, channel: str, thread: str | None, **window: object) -> list[Json]:
    """A room's top level, or a thread, oldest first. Slack may add a thread's starter whatever the window."""
    if thread is None:
        source = pages(api.web.conversations_history, channel=channel, include_all_metadata=True, **window)
    else:
        source = pages(api.web.conversations_replies, channel=channel, ts=thread, include_all_metadata=True, **window)
    found: dict[str, Json] = {}
    with ignoring("thread_not_found"):
        found = {raw["ts"]: raw async for raw in source}
    return [found[ts] for ts in sorted(found, key=float)]


class History:
    def __init__(self, api: Api, directory: Directory) -> None:
        self._api = api
        self._directory = directory

    async def since(self, place: Place, since: datetime) -> AsyncIterator[Message]:
        channel = await self._api.channel_of(place)
        found = await listed(self._api, channel, place.thread, oldest=timestamp(since))
        here = [raw for raw in found if inbound.is_reply(raw) == bool(place.thread)]
        async for message in self._read(here, channel):
            yield message

    async def quiet_threads(self, place: Place, since: datetime) -> set[str]:
        """A room's history gives the time of each thread's last reply. This reads one page, from that thread back."""
        channel = await self._api.channel_of(place)
        page = self._api.web.conversations_history(
            channel=channel, latest=place.thread, inclusive=True, limit=PAGE_SIZE
        )
        try:
            starters = (await call(page))["messages"]
        except Refused:
            return set()
        return {raw["ts"] for raw in starters if float(raw.get("latest_reply", "inf")) < since.timestamp()}

    async def above(self, place: Place, message: str, limit: int) -> list[Message]:
        if place.thread in (None, message) or limit < 1:
            return []
        channel, me = await self._api.channel_of(place), await self._api.identity()
        found = await listed(self._api, channel, place.thread, latest=message)
        others = [raw for raw in found if inbound.is_from_others(raw, me)]
        return [earlier async for earlier in self._read(others[-limit:], channel)]

    async def _read(self, found: Iterable[Json], channel: str) -> AsyncIterator[Message]:
        me = await self._api.identity()
        for raw in found:
            try:
                if inbound.is_from_others(raw, me):
                    yield await inbound.read_with_names(raw, channel, me, self._directory)
            except inbound.MALFORMED as error:
                log.warning("Skipped a message in Slack's history that could not be read: %r", error)
