"""Rooms' names, for cards and for the model. A transaction cannot ask a platform, so they are looked up before it."""

import asyncio
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext, suppress
from typing import NamedTuple

from cachetools import TTLCache

from channels.failures import ChannelError
from gateway.core.addresses import Address
from gateway.runtime.runtime import Services

log = logging.getLogger(__name__)

FRESH_SECONDS = 300
PATIENCE_SECONDS = 2
MOST_REMEMBERED = 10_000
LONGEST_NAME = 80
PRIVATE = ""
"""In place of the name of a room that not everyone may read. The name alone can give away what it is about."""


class Name(NamedTuple):
    text: str
    is_public: bool


async def room_names(services: Services, addresses: Iterable[str]) -> dict[str, str]:
    """Of those among these texts that are the addresses of rooms, as far as their platforms say in time."""
    names = {}
    for written in addresses:
        with suppress(ValueError):
            if name := await _name_of(services, Address.parse(written)):
                names[written] = name.text if name.is_public else PRIVATE
    return names


async def listing(services: Services, rooms: Sequence[Address], discreet: Collection[Address] = ()) -> str:
    """Rooms as the model is told of them. Those in `discreet` are named only if they are public."""
    names = await asyncio.gather(*(_name_of(services, room) for room in rooms))
    return ", ".join(
        f"#{_bare(name.text)} ({room})" if name and (name.is_public or room not in discreet) else str(room)
        for room, name in zip(rooms, names, strict=True)
    )


async def address_named(services: Services, written: str, among: Sequence[Address]) -> Address | None:
    """The one with this address or name. A name that two rooms have is neither's."""
    if exact := next((room for room in among if str(room) == written), None):
        return exact
    names = await asyncio.gather(*(_name_of(services, room) for room in among))
    wanted = _bare(written).casefold()
    found = {room for room, name in zip(among, names, strict=True) if name and _bare(name.text).casefold() == wanted}
    return found.pop() if len(found) == 1 else None


def _bare(name: str) -> str:
    """Anyone in a room may have named it, so the name is cut down to what cannot pass for an instruction."""
    return re.sub(r"[^\w.:-]+", "-", name).strip("-")[:LONGEST_NAME]


async def _name_of(services: Services, address: Address) -> Name | None:
    room, known = address._replace(thread=None), await services.resource(_cache)
    if room.peer or room.is_wildcard or room.account not in services.runtime.adapters:
        return None
    try:
        return known[room]
    except KeyError:
        name = known[room] = await _look_up(services, room)
        return name


async def _look_up(services: Services, room: Address) -> Name | None:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            if not (name := await services.runtime.adapters[room.account].room_name(room.chat)):
                return None
            return Name(services.secrets.mask(" ".join(name.split())), await services.is_public(room))
    except (ChannelError, TimeoutError) as error:
        log.warning("The name of %s could not be looked up: %s", room, str(error) or "no answer")
        return None


def _cache(services: Services) -> nullcontext[TTLCache[Address, Name | None]]:
    return nullcontext(TTLCache(MOST_REMEMBERED, FRESH_SECONDS, services.clock.monotonic))
