"""One Discord bot."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import replace
from datetime import datetime

from channels.contract import Adapter, Host, Rate, ThreadPage
from channels.discord import DiscordSettings, examining, threads
from channels.discord.commands import keep_registered
from channels.discord.connection import Connection
from channels.discord.directory import Directory
from channels.discord.dispatch import Dispatcher
from channels.discord.errors import NO_INTENT
from channels.discord.inbound import MessageReader
from channels.discord.messages import Messages
from channels.discord.render import Part, render
from channels.discord.rest import Rest
from channels.events import Attachment, Message, Place
from channels.failures import ChannelError
from channels.findings import Finding

SECONDS_BETWEEN_TYPING_SIGNS = 8.0  # each lasts 10


class DiscordAdapter(Adapter[Part]):
    follows_threads = True
    account_rate = Rate(50, 1)

    def __init__(self, settings: DiscordSettings) -> None:
        self._gateway_url = settings.gateway_url
        self._rest = Rest(settings)
        self._directory = Directory(self._rest, self.timeouts)

    async def listen(self, host: Host) -> None:
        dispatcher = Dispatcher(host, self._rest, self._directory, await self._reader(), self.timeouts)
        registering = asyncio.create_task(keep_registered(self._rest, host))
        try:
            # Discord closes a connection that asks for an intent which the bot was not given.
            reads_content = host.overhears or bool(await examining.has_intent(self._rest))
            await Connection(self._rest, self._gateway_url, dispatcher, reads_content, self.timeouts).run()
        except ChannelError:
            await dispatcher.finish()  # Discord will not send these again
            raise
        finally:
            self._directory.guilds = None
            registering.cancel()
            dispatcher.abandon()
            await asyncio.gather(registering, dispatcher.finish(), return_exceptions=True)

    render = staticmethod(render)

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None = None) -> str:
        if place.thread or place.peer:
            part = part.model_copy(update={"reply_to": None})  # there it is plain what is being answered
        return await (await self._messages(place)).send(part, key, tried_since)

    async def edit(self, place: Place, message: str, part: Part) -> None:
        await (await self._messages(place)).edit(message, part)

    async def delete(self, place: Place, message: str) -> None:
        await (await self._messages(place)).delete(message)

    async def close(self) -> None:
        await self._rest.close()

    def chat_rate(self, place: Place) -> Rate:
        return Rate(5, 5)

    async def show_working(self, place: Place, message: str) -> float:
        await (await self._messages(place)).show_typing()
        return SECONDS_BETWEEN_TYPING_SIGNS

    async def open_thread(self, place: Place, message: str, title: str) -> Place:
        if place.thread or place.peer:
            return place
        room = Messages(self._rest, place.channel)
        if message not in self._directory.channels and (thread := await room.start_thread(message, title)):
            self._directory.add_channel(thread)
        return replace(place, thread=message)

    async def history(self, place: Place, since: datetime) -> AsyncIterator[Message]:
        if not place.peer and (await self._directory.channel(place.thread or place.channel)).is_forum:
            return  # a forum has only threads
        reader = await self._reader()
        async for raw in (await self._messages(place)).since(since):
            if raw.timestamp > since and (message := await reader.read(raw, direct=place.peer is not None)):
                yield message

    async def chats(self) -> Collection[Place]:
        """Discord does not tell a bot which direct chats it has."""
        return [channel.place for channel in await self._directory.all_channels() if channel.is_room]

    async def active_threads(self, chat: Place, since: datetime, cursor: str | None = None) -> ThreadPage:
        if chat.peer:
            return ThreadPage()
        room = await self._directory.channel(chat.channel)
        return ThreadPage(await threads.written_in(self._rest, self._directory, room, since))

    async def thread_above(self, place: Place, message: str, limit: int) -> Sequence[Message]:
        if not place.thread or limit < 1:
            return ()
        reader = await self._reader()
        above: list[Message] = []
        async for raw in Messages(self._rest, place.thread).before(message):
            if earlier := await reader.read(raw, even_hidden=True):
                above.insert(0, earlier)
            if len(above) == limit:
                return above
        # A thread has the id of the message that it grew from, which stays in the room. A forum's is in the thread.
        if not (await self._directory.channel(place.channel)).is_forum:
            root = await Messages(self._rest, place.channel).get(place.thread)
            if root and (starter := await reader.read(root, even_hidden=True)):
                above.insert(0, replace(starter, place=place))
        return above

    async def roles(self, user: str, among: Collection[str]) -> frozenset[str]:
        return await self._directory.roles_of(user, among)

    async def is_public(self, room: str) -> bool:
        return await self._directory.is_public(room)

    async def is_member(self, room: str, user: str) -> bool:
        return await examining.may_read(self._rest, room, user)

    async def room_name(self, room: str) -> str | None:
        name = (await self._directory.channel(room)).name
        return f"#{name}" if name else None

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        channel, message, file = attachment.handle.split("/")
        return await Messages(self._rest, channel).download(message, file, limit)

    async def examine(self) -> Sequence[Finding]:
        return await examining.examine_account(self._rest)

    async def examine_overhearing(self) -> Sequence[Finding]:
        return [Finding("failed", NO_INTENT)] if await examining.has_intent(self._rest) is False else []

    async def examine_place(self, place: Place, listens: bool) -> Finding:
        if not place.peer:
            return await examining.examine_channel(self._rest, place, listens)
        await self._directory.channel_id(place)
        return Finding("ok", "the bot can open this chat. Only a message shows whether the person accepts it")

    async def _messages(self, place: Place) -> Messages:
        return Messages(self._rest, await self._directory.channel_id(place))

    async def _reader(self) -> MessageReader:
        return MessageReader((await self._rest.login()).me, self._directory)
