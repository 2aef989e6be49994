"""As much of a gateway as it takes to run one adapter."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import partial
from typing import Any, TypeVar

from channels.content import Content
from channels.contract import ANY_ROOM, Adapter
from channels.events import Event, Place, Response
from channels.failures import Unavailable
from channels.notes import MemoryNotes
from channels.platforms import Platform

PATIENCE = 15
"""Seconds after which a case stops waiting, and fails."""

EventT = TypeVar("EventT", bound=Event)


class RecordingHost:
    """A `Host` for tests. Keeps every event, and answers with `response` once `store` has returned."""

    def __init__(self) -> None:
        self.commands = {"new": "Start a new conversation", "help": "Show what I can do"}
        self.overhears = True
        self.rooms: Collection[str] = [ANY_ROOM]
        self.response: Response = None
        self.store: Callable[[Event], Awaitable[object]] | None = None
        self.events: asyncio.Queue[Event] = asyncio.Queue()
        self.connections: asyncio.Queue[None] = asyncio.Queue()
        self.outages: list[str] = []
        self._taken: list[Event] = []
        self._notes: dict[str, str] = {}

    async def receive(self, event: Event) -> Response:
        if self.store:
            await self.store(event)
        self.events.put_nowait(event)
        return self.response

    def connected(self, *, caught_up: bool = False) -> None:
        self.connections.put_nowait(None)

    def disconnected(self, reason: str) -> None:
        self.outages.append(reason)

    async def remember(self, key: str, value: str) -> None:
        self._notes[key] = value

    async def recall(self, key: str) -> str | None:
        return self._notes.get(key)

    async def next(self, kind: type[EventT]) -> EventT:
        """The oldest event not taken yet, which must be of this kind. Repeats are passed over, as in the gateway."""
        async with asyncio.timeout(PATIENCE):
            while (event := await self.events.get()) in self._taken:
                pass
        self._taken.append(event)
        assert isinstance(event, kind)
        return event

    async def next_connection(self) -> None:
        await asyncio.wait_for(self.connections.get(), PATIENCE)


class Account:
    def __init__(self, platform: Platform, settings: Mapping[str, str]) -> None:
        self._make = partial(platform.connect, platform.settings.model_validate(settings), None)
        self._listening: asyncio.Task[None] | None = None
        self.notes, self.host = MemoryNotes(), RecordingHost()
        self.adapter = self._connect()

    def _connect(self) -> Adapter[Any]:
        adapter = self._make()
        adapter.use_notes(self.notes)
        return adapter

    async def listen(self) -> None:
        """Returns once events flow, or raises what stopped the adapter."""
        self._listening = asyncio.create_task(self._keep_listening())
        connecting = asyncio.create_task(self.host.next_connection())
        done, _ = await asyncio.wait((self._listening, connecting), return_when=asyncio.FIRST_COMPLETED)
        connecting.cancel()
        done.pop().result()

    async def _keep_listening(self) -> None:
        while True:
            try:
                await self.adapter.listen(self.host)
            except Unavailable as failure:
                self.host.disconnected(str(failure))
            await asyncio.sleep(0.01)

    async def restart(self) -> None:
        """Go on with a new adapter, which has only the notes."""
        await self.close()
        self.adapter = self._connect()
        await self.listen()

    async def close(self) -> None:
        async with asyncio.timeout(PATIENCE):
            if self._listening:
                self._listening.cancel()
                await asyncio.gather(self._listening, return_exceptions=True)
            await self.adapter.close()

    async def post(self, place: Place, content: Content) -> list[str]:
        """Send every part, and return the messages' ids."""
        return [await self.adapter.send(place, part, uuid.uuid4().hex[:25]) for part in self.adapter.render(content)]

    async def revise(self, place: Place, message: str, content: Content) -> None:
        (part,) = self.adapter.render(content)
        await self.adapter.edit(place, message, part)
