"""One Matrix account."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import replace
from datetime import datetime

from channels.contract import Adapter, Host, Rate, ThreadPage
from channels.events import Attachment, Message, Place
from channels.findings import Finding
from channels.matrix import MatrixSettings, examining
from channels.matrix.api import Api
from channels.matrix.encryption import Encryption
from channels.matrix.inbound import Reader
from channels.matrix.outbound import Sender
from channels.matrix.render import Part, render
from channels.matrix.responses import Responder
from channels.matrix.rooms import Rooms
from channels.matrix.sync import Sync
from channels.notes import MemoryNotes, Notes

# A homeserver does not tell its limits. Once it has been hit, drafts must not use up what answers and cards need.
CHAT_RATE = Rate(10, 10, counts_edits=False)
LIMITED_RATE = Rate(3, 30, counts_edits=False)
LIMITED_SECONDS = 600
TYPING_SECONDS = 4


class MatrixAdapter(Adapter[Part]):
    follows_threads = True

    def __init__(self, settings: MatrixSettings) -> None:
        self._settings = settings
        self._commands: Collection[str] = ()
        self.use_notes(MemoryNotes())

    def use_notes(self, notes: Notes) -> None:
        self._notes, self._api = notes, Api(self._settings, notes)
        self._rooms, self._encryption = Rooms(self._api), Encryption(self._api, notes)
        self._reader = Reader(self._api, self._rooms, self._encryption)
        self._sender = Sender(self._api, self._rooms, self._encryption, self._reader)
        self._responder = Responder(self._sender)

    async def listen(self, host: Host) -> None:
        self._commands = host.commands
        try:
            parts = self._api, self._rooms, self._encryption, self._reader, self._responder, self._notes
            await Sync(*parts, host, self.timeouts).run()
        except asyncio.CancelledError:
            self._encryption.unload()
            raise

    render = staticmethod(render)

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None = None) -> str:
        return await self._sender.send(place, part, key, tried_since)

    async def edit(self, place: Place, message: str, part: Part) -> None:
        await self._sender.edit(place, message, part)

    async def delete(self, place: Place, message: str) -> None:
        await self._sender.delete(place, message)

    async def close(self) -> None:
        await self._responder.close()
        await self._api.close()

    def chat_rate(self, place: Place) -> Rate:
        return LIMITED_RATE if time.monotonic() < self._api.limited_at + LIMITED_SECONDS else CHAT_RATE

    async def show_working(self, place: Place, message: str) -> float:
        room, me = await self._rooms.resolve(place.channel), (await self._api.session()).user_id
        sign = {"typing": True, "timeout": (TYPING_SECONDS + 1) * 1000}
        await self._api.call("PUT", "v3", "rooms", room, "typing", me, body=sign)
        return TYPING_SECONDS

    async def history(self, place: Place, since: datetime) -> AsyncIterator[Message]:
        is_unopened = not place.channel  # reading must not invite anyone
        room = await (self._rooms.direct_chat(place.peer or "") if is_unopened else self._rooms.at(place))
        for message in await self._reader.history(room, place.thread, since, self._commands) if room else ():
            yield message

    async def chats(self) -> Collection[Place]:
        joined = (await self._api.call("GET", "v3", "joined_rooms"))["joined_rooms"]
        return [Place(id, peer=await self._rooms.peer_in(await self._rooms.get(id))) for id in joined]

    async def active_threads(self, chat: Place, since: datetime, cursor: str | None = None) -> ThreadPage:
        room = await (self._rooms.at(chat) if chat.channel else self._rooms.direct_chat(chat.peer or ""))
        threads = await self._reader.threads_since(room, since) if room else ()
        return ThreadPage([replace(chat, thread=thread) for thread in threads])

    async def thread_above(self, place: Place, message: str, limit: int) -> Sequence[Message]:
        if not place.thread:
            return ()
        return await self._reader.thread_above(await self._rooms.at(place), place.thread, message, limit)

    async def is_public(self, room: str) -> bool:
        return (await self._rooms.at(Place(room))).is_public

    async def is_member(self, room: str, user: str) -> bool:
        return (await self._rooms.at(Place(room))).members.get(user, {}).get("membership") == "join"

    async def is_guest(self, user: str) -> bool:
        """Anyone on another homeserver."""
        return user.partition(":")[2] != (await self._api.session()).user_id.partition(":")[2]

    async def is_shared(self, room: str) -> bool:
        return any([await self.is_guest(user) for user in (await self._rooms.at(Place(room))).readers])

    async def room_name(self, room: str) -> str | None:
        return (await self._rooms.at(Place(room))).name

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        return await self._reader.download(attachment, limit)

    async def examine(self) -> Sequence[Finding]:
        return await examining.examine_account(self._api)

    async def examine_place(self, place: Place, listens: bool) -> Finding:
        return await examining.examine_place(self._api, self._rooms, place)
