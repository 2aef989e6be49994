"""Rooms' names, for cards. A transaction cannot ask a platform, so they are looked up before one may open a card."""

import asyncio
import logging
from collections.abc import Iterable
from contextlib import nullcontext, suppress

from cachetools import TTLCache

from channels.failures import ChannelError
from gateway.core.addresses import Address
from gateway.runtime.runtime import Services

log = logging.getLogger(__name__)

FRESH_SECONDS = 300
PATIENCE_SECONDS = 2
MOST_REMEMBERED = 10_000
PRIVATE = ""
"""In place of the name of a room that not everyone may read. The name alone can give away what it is about."""


async def room_names(services: Services, addresses: Iterable[str]) -> dict[str, str]:
    """Of those among these texts that are the addresses of rooms, as far as their platforms say in time."""
    known, names = await services.resource(_cache), {}
    for written in addresses:
        with suppress(ValueError):
            room = Address.parse(written)._replace(thread=None)
            if room.peer or room.is_wildcard or room.account not in services.runtime.adapters:
                continue
            try:
                name = known[room]
            except KeyError:
                name = known[room] = await _look_up(services, room)
            if name is not None:
                names[written] = name
    return names


async def _look_up(services: Services, room: Address) -> str | None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            if not (name := await services.runtime.adapters[room.account].room_name(room.chat)):
                return None
            return services.secrets.mask(" ".join(name.split())) if await services.is_public(room) else PRIVATE
    except (ChannelError, TimeoutError) as error:
        log.warning("The name of %s could not be looked up: %s", room, str(error) or "no answer")
        return None


def _cache(services: Services) -> nullcontext[TTLCache[Address, str | None]]:
    return nullcontext(TTLCache(MOST_REMEMBERED, FRESH_SECONDS, services.clock.monotonic))
