"""Joins direct chats, and the rooms that the config names. An invitation to any other waits until it is named."""

import asyncio
import contextlib
import json
import logging
import time
from collections.abc import Mapping
from typing import NoReturn

from channels.contract import ANY_ROOM, Host
from channels.events import Renumbered
from channels.failures import Refused, Unavailable
from channels.matrix.api import Api
from channels.matrix.rooms import Rooms
from channels.matrix.wire import MEMBER, Json
from channels.notes import Notes

log = logging.getLogger(__name__)

NOTE = "invitations"
MOST_WAITING = 500
LOOK_EVERY = 5  # for a change in the config, or to try again
RESOLVE_EVERY = 300


class Invitations:
    """The open invitations. A sync tells of each only once, so they are stored."""

    def __init__(self, api: Api, rooms: Rooms, notes: Notes, host: Host) -> None:
        self._api, self._rooms, self._notes, self._host = api, rooms, notes, host
        self._open: dict[str, str | None] = {}  # by room: the other person, for a direct chat
        self._arrived = asyncio.Event()
        self._aliases: dict[str, tuple[str | None, float]] = {}  # the room's id, and when it was asked for

    async def load(self) -> None:
        self._open = json.loads(await self._notes.recall(NOTE) or "{}")
        await self._resolve_aliases()

    async def add(self, invited: Mapping[str, Json]) -> None:
        me = (await self._api.session()).user_id
        for room, described in invited.items():
            # The inviter's server may put anything here. Our own adds the real invitation last.
            events = described.get("invite_state", {}).get("events", ())
            for real in [each for each in events if (each.get("type"), each.get("state_key")) == (MEMBER, me)][-1:]:
                self._open[room] = real["sender"] if real["content"].get("is_direct") else None
                log.info("%r invited the Matrix bot to %r.", real["sender"], room)
        if invited:
            self._open = dict(list(self._open.items())[-MOST_WAITING:])
            await self._save()
            self._arrived.set()

    async def run(self) -> NoReturn:
        """Beside the sync, since joining a room on another server can take long."""
        while True:
            if self._arrived.is_set():
                self._aliases.clear()  # the room may be new, and have an alias that the config names
            self._arrived.clear()
            await self._resolve_aliases()
            wanted = {*self._host.rooms, *(id for id, _ in self._aliases.values())}
            for room, peer in list(self._open.items()):
                if peer or room in wanted or ANY_ROOM in wanted:
                    await self._join(room, peer)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY):
                    await self._arrived.wait()

    async def _join(self, room: str, peer: str | None) -> None:
        try:
            if peer:
                await self._rooms.note_direct_chat(peer, room)
            await self._api.call("POST", "v3", "rooms", room, "join", body={})
        except Unavailable as failure:
            log.info("The Matrix room %r cannot be joined yet: %s", room, failure)
            return
        except Refused as refusal:
            log.warning("The Matrix room %r cannot be joined: %s", room, refusal)
        self._open.pop(room, None)
        await self._save()

    async def _resolve_aliases(self) -> None:
        """To the gateway, an alias is a room's former id."""
        now, named = time.monotonic(), self._host.rooms
        self._aliases = {
            alias: found for alias, found in self._aliases.items() if alias in named and found[1] > now - RESOLVE_EVERY
        }
        for alias in [name for name in named if name.startswith("#") and name not in self._aliases]:
            try:
                id = await self._rooms.resolve(alias)
            except Unavailable:
                continue
            except Refused as refusal:
                log.warning("The Matrix alias %s leads to no room: %s", alias, refusal)
                id = None
            if id:
                await self._host.receive(Renumbered(alias, id))
            self._aliases[alias] = id, now

    async def _save(self) -> None:
        await self._notes.remember({NOTE: json.dumps(self._open)})
