"""Takes each event from the websocket to the directory or the host."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import TypeVar
from weakref import WeakValueDictionary

import discord
from pydantic import BaseModel, ValidationError

from channels.contract import Host
from channels.discord import wire
from channels.discord.connection import Handlers
from channels.discord.directory import Directory
from channels.discord.inbound import MessageReader
from channels.discord.interactions import Responder
from channels.discord.rest import Rest
from channels.failures import ChannelError, Unavailable
from channels.timeouts import Timeouts

log = logging.getLogger(__name__)

ShapeT = TypeVar("ShapeT", bound=BaseModel)

MOST_EVENTS_IN_HAND = 1000
PERMISSIONS = discord.Permissions(
    view_channel=True, send_messages=True, send_messages_in_threads=True, attach_files=True, read_message_history=True
)


def invite_link(application: str) -> str:
    asked = PERMISSIONS | discord.Permissions(create_public_threads=True)  # only a room for hand-offs needs it
    return discord.utils.oauth_url(application, permissions=asked, scopes=("bot", "applications.commands"))


class Dispatcher:
    """The router of gateway events.

    The messages of one channel reach the host in order. Nothing else waits for anything.
    """

    def __init__(self, host: Host, rest: Rest, directory: Directory, reader: MessageReader, timeouts: Timeouts) -> None:
        self._host = host
        self._rest = rest
        self._directory = directory
        self._reader = reader
        self._timeouts = timeouts
        self._tasks: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._invited = False
        self.live = False

    @property
    def handlers(self) -> Handlers:
        directory = self._directory
        channel = _parsing(wire.Channel, directory.add_channel)
        role = _parsing(wire.RoleEvent, lambda event: directory.add_role(event.guild_id, event.role))
        return {
            "READY": _parsing(wire.Ready, self._on_ready),
            "RESUMED": lambda _: self._on_connected(),
            "MESSAGE_CREATE": _parsing(wire.Message, self._on_message),
            "INTERACTION_CREATE": _parsing(wire.Interaction, self._on_interaction),
            "GUILD_CREATE": _parsing(wire.Guild, directory.guild_arrived),
            "GUILD_DELETE": _parsing(wire.Identified, lambda guild: directory.remove_guild(guild.id)),
            **dict.fromkeys(("CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE"), channel),
            **dict.fromkeys(("GUILD_ROLE_CREATE", "GUILD_ROLE_UPDATE"), role),
        }

    def dropped(self) -> None:
        if self.live:
            self.live = False
            self._host.disconnected("the connection to Discord dropped")

    async def wait_for_room(self) -> None:
        while len(self._tasks) >= MOST_EVENTS_IN_HAND:
            await asyncio.wait(self._tasks, return_when=asyncio.FIRST_COMPLETED)

    async def finish(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _on_ready(self, ready: wire.Ready) -> None:
        self._directory.expect_guilds([guild.id for guild in ready.guilds])
        if not ready.guilds and not self._invited:
            self._invited = True
            log.warning("The Discord bot is in no server. Invite it: %s", invite_link(ready.application.id))
        self._on_connected()

    def _on_connected(self) -> None:
        self.live = True
        self._host.connected()

    def _on_message(self, raw: wire.Message) -> None:
        self._directory.note_message(raw)
        self._start(self._hand_on(raw), f"message {raw.id}")

    def _on_interaction(self, raw: wire.Interaction) -> None:
        self._start(
            Responder(self._rest, raw).run(self._host, self._timeouts.discord_deferral), f"interaction {raw.id}"
        )

    async def _hand_on(self, raw: wire.Message) -> None:
        # Tasks start in the order in which they were made, and a lock is fair.
        async with self._turns.setdefault(raw.channel_id, asyncio.Lock()):
            try:
                message = await self._reader.read(raw, direct=raw.guild_id is None)
            except Unavailable:
                if self.live:
                    self._host.connected()  # Discord never sends it again, so it has to be fetched from history
                raise
            if message:
                await self._host.receive(message)

    def _start(self, work: Coroutine[object, object, None], name: str) -> None:
        task = asyncio.create_task(work, name=name)
        self._tasks.add(task)
        task.add_done_callback(self._on_done)

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            trace = None if isinstance(error, ChannelError) else error
            log.error("Discord's %s was not handled: %s", task.get_name(), error, exc_info=trace)


def _parsing(shape: type[ShapeT], handle: Callable[[ShapeT], None]) -> Callable[[object], None]:
    def parse_and_handle(data: object) -> None:
        try:
            event = shape.model_validate(data)
        except ValidationError as error:
            # Only the fields are named: their values may be a token, or what someone wrote.
            fields = ", ".join(".".join(map(str, fault["loc"])) for fault in error.errors())
            log.warning("Skipped an unreadable %s from Discord, for its fields: %s", shape.__name__, fields)
        else:
            handle(event)

    return parse_and_handle
