"""Reads what was written earlier."""

import logging
from collections.abc import AsyncIterator, Iterable
from dataclasses import replace
from datetime import datetime

from channels.contract import ThreadPage
from channels.events import Message, Place
from channels.failures import Refused
from channels.slack import inbound
from channels.slack.api import PAGE_SIZE, Api, Json, call, next_cursor, pages
from channels.slack.directory import Directory
from channels.slack.errors import ignoring

log = logging.getLogger(__name__)

LARGEST_PAGE = 999
CHAT_TYPES = "public_channel,private_channel,mpim,im"


def timestamp(moment: datetime) -> str:
    return f"{moment.timestamp():.6f}"


async def listed(api: Api, channel: str, thread: str | None, **window: object) -> list[Json]:
    """A room's top level, or a thread, oldest first. Slack may add a thread's starter whatever the window."""
    window["include_all_metadata"] = True
    if thread is None:
        source = pages(api.web.conversations_history, "messages", channel=channel, **window)
    else:
        source = pages(api.web.conversations_replies, "messages", channel=channel, ts=thread, **window)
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
        me = await self._api.identity()
        here = [raw for raw in found if inbound.is_reply(raw) == bool(place.thread) and inbound.is_from_others(raw, me)]
        async for message in self._read(here, channel):
            yield message

    async def chats(self) -> list[Place]:
        found = pages(self._api.web.users_conversations, "channels", types=CHAT_TYPES, exclude_archived=True)
        return [Place(raw["id"], peer=raw.get("user") if raw.get("is_im") else None) async for raw in found]

    async def active_threads(self, chat: Place, since: datetime, cursor: str | None) -> ThreadPage:
        """Slack lists no threads, and a reply does not move its starter, so this goes through all of the top level."""
        channel = await self._api.channel_of(chat)
        page = await call(self._api.web.conversations_history(channel=channel, cursor=cursor, limit=LARGEST_PAGE))
        active = [raw["ts"] for raw in page["messages"] if float(raw.get("latest_reply", 0)) >= since.timestamp()]
        return ThreadPage([replace(chat, thread=thread) for thread in active], next_cursor(page))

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
        # People also ask under a notice, such as that of a huddle or of a new topic.
        starter = [raw for raw in found if raw["ts"] == place.thread and not me.wrote(raw)]
        others = starter + [raw for raw in found if raw["ts"] != place.thread and inbound.is_from_others(raw, me)]
        return [earlier async for earlier in self._read(others[-limit:], channel)]

    async def _read(self, found: Iterable[Json], channel: str) -> AsyncIterator[Message]:
        me = await self._api.identity()
        for raw in found:
            try:
                yield await inbound.read_with_names(raw, channel, me, self._directory)
            except inbound.MALFORMED as error:
                log.warning("Skipped a message in Slack's history that could not be read: %r", error)
