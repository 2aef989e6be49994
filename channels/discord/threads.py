"""Finds the threads of a room in which something may have been written."""

import logging
from collections.abc import AsyncIterator
from datetime import datetime

from discord.http import Route

from channels.discord import wire
from channels.discord.directory import Directory
from channels.discord.messages import PAGE
from channels.discord.rest import Rest
from channels.events import Place
from channels.failures import Refused

log = logging.getLogger(__name__)


async def written_in(rest: Rest, directory: Directory, room: wire.Channel, since: datetime) -> list[Place]:
    """The connection has told of the active threads. Archived ones have to be asked for."""
    if not room.has_threads:
        return []
    threads = [each for each in await directory.all_channels() if each.parent_id == room.id]
    try:
        async for thread in _archived(rest, room, since):
            directory.add_channel(thread)
            threads.append(thread)
    except Refused as refusal:
        log.info("The archived threads of Discord channel %s cannot be listed: %s", room.id, refusal)
    return [thread.place for thread in threads if not thread.is_quiet_since(since)]


async def _archived(rest: Rest, room: wire.Channel, since: datetime) -> AsyncIterator[wire.Channel]:
    """Those that were archived after `since`. A mention makes the bot a member of a private thread."""
    async for thread in _listed(rest, room, private=False):
        if thread.thread_metadata.archive_timestamp < since:
            break
        yield thread
    if room.has_private_threads:
        async for thread in _listed(rest, room, private=True):
            if thread.thread_metadata.archive_timestamp >= since:
                yield thread


async def _listed(rest: Rest, room: wire.Channel, private: bool) -> AsyncIterator[wire.ArchivedThread]:
    """Public threads come with the last to be archived first, and private ones with the last to be made."""
    path = "users/@me/threads/archived/private" if private else "threads/archived/public"
    query: dict[str, int | str] = {"limit": PAGE}
    while True:
        route = Route("GET", "/channels/{channel_id}/" + path, channel_id=room.id)
        page = await rest.fetch(wire.ArchivedThreads, route, params=query)
        for thread in page.threads:
            yield thread
            query["before"] = thread.id if private else thread.thread_metadata.archive_timestamp.isoformat()
        if not (page.has_more and page.threads):
            return
