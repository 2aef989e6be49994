"""What the bot knows of channels and roles. Events fill it in, and REST is asked for the rest."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress

from discord import Permissions
from discord.http import Route

from channels.discord import wire
from channels.discord.errors import UNKNOWN_GUILD, UNKNOWN_MEMBER, UNKNOWN_USER, RefusedWithCode
from channels.discord.rest import Rest
from channels.events import Place
from channels.timeouts import Timeouts

MOST_REMEMBERED = 20_000
SECONDS_BETWEEN_SURVEYS = 10.0


class Directory:
    def __init__(self, rest: Rest, timeouts: Timeouts) -> None:
        self._rest = rest
        self._timeouts = timeouts
        self.channels: OrderedDict[str, wire.Channel] = OrderedDict()
        self.roles: dict[str, wire.Role] = {}
        self.guilds: set[str] | None = None  # known only while a connection keeps it up to date
        self._guild_of_role: dict[str, str] = {}
        self._chat_with: OrderedDict[str, str] = OrderedDict()
        self._surveying = asyncio.Lock()
        self._surveyed_at = -math.inf
        self._awaited_guilds: set[str] = set()
        self._guilds_arrived = asyncio.Event()

    def add_channel(self, channel: wire.Channel) -> None:
        self.channels[channel.id] = channel
        if peer := channel.place.peer:
            self._chat_with[peer] = channel.id
        for cache in (self.channels, self._chat_with):
            if len(cache) > MOST_REMEMBERED:
                cache.popitem(last=False)

    def note_message(self, message: wire.Message) -> None:
        """No channel event reports a new last message."""
        if channel := self.channels.get(message.channel_id):
            channel.last_message_id = max(channel.last_message_id or "0", message.id, key=int)

    def add_role(self, guild: str, role: wire.Role) -> None:
        self.roles[role.id] = role
        self._guild_of_role[role.id] = guild

    def add_guild(self, guild: wire.Guild) -> None:
        if self.guilds is not None:
            self.guilds.add(guild.id)
        for role in guild.roles:
            self.add_role(guild.id, role)
        for channel in (*guild.channels, *guild.threads):
            self.add_channel(channel.model_copy(update={"guild_id": guild.id}))

    def expect_guilds(self, guilds: Collection[str]) -> None:
        """A session begins with the servers' ids. Their channels and active threads follow, in an event for each."""
        self.guilds, self._awaited_guilds = set(guilds), set(guilds)
        self._guilds_arrived.clear()

    def guild_arrived(self, guild: wire.Guild) -> None:
        self.add_guild(guild)
        self._stop_awaiting(guild.id)

    def _stop_awaiting(self, guild: str) -> None:
        self._awaited_guilds.discard(guild)
        if not self._awaited_guilds:
            self._guilds_arrived.set()

    async def all_channels(self) -> list[wire.Channel]:
        """With every active thread. A server that is down at Discord's end is waited for only once."""
        if self._awaited_guilds:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._guilds_arrived.wait(), self._timeouts.discord_guilds)
            self._awaited_guilds.clear()
        return list(self.channels.values())

    def remove_guild(self, guild: str) -> None:
        self._stop_awaiting(guild)
        if self.guilds is not None:
            self.guilds.discard(guild)

    async def channel(self, id: str) -> wire.Channel:
        if id not in self.channels:
            self.add_channel(
                await self._rest.fetch(wire.Channel, Route("GET", "/channels/{channel_id}", channel_id=id))
            )
        return self.channels[id]

    async def channel_id(self, place: Place) -> str:
        """The channel that holds the messages of a place. A direct chat is opened if need be."""
        if place.channel or not place.peer:
            return place.thread or place.channel
        if place.peer not in self._chat_with:
            route = Route("POST", "/users/@me/channels")
            chat = await self._rest.fetch(wire.Identified, route, json={"recipient_id": place.peer})
            self.add_channel(wire.Channel.direct(chat.id, place.peer))
        return self._chat_with[place.peer]

    async def learn_roles(self, guild: str) -> None:
        self.add_guild(await self._rest.fetch(wire.Guild, Route("GET", "/guilds/{guild_id}", guild_id=guild)))

    async def is_public(self, id: str) -> bool:
        """Whether @everyone can see a channel, and it is hidden from nobody. No event need have told of a change."""
        channel = await self._rest.fetch(wire.Channel, Route("GET", "/channels/{channel_id}", channel_id=id))
        overwrites = channel.permission_overwrites
        if not (guild := channel.guild_id) or any(Permissions(each.deny).view_channel for each in overwrites):
            return False
        await self.learn_roles(guild)
        everyones = (self.roles[guild].permissions, *(each.allow for each in overwrites if each.id == guild))
        return any(Permissions(bits).view_channel for bits in everyones)

    async def roles_of(self, user: str, among: Collection[str]) -> frozenset[str]:
        if any(role not in self.roles for role in among):
            await self._survey()
        held: set[str] = set()
        for guild in {self._guild_of_role[role] for role in among if role in self.roles}:
            held |= await self._roles_in(guild, user)
        return frozenset(held.intersection(among))

    async def _roles_in(self, guild: str, user: str) -> set[str]:
        route = Route("GET", "/guilds/{guild_id}/members/{user}", guild_id=guild, user=user)
        try:
            member = await self._rest.fetch(wire.Member, route)
        except RefusedWithCode as refusal:
            if refusal.code in (UNKNOWN_GUILD, UNKNOWN_MEMBER, UNKNOWN_USER):
                return set()
            raise
        return {guild, *member.roles}  # @everyone has its server's id

    async def _survey(self) -> None:
        """A role's id does not say which server owns it, so read the roles of them all."""
        async with self._surveying:
            if time.monotonic() - self._surveyed_at < SECONDS_BETWEEN_SURVEYS:
                return
            for guild in await self._list_guilds():
                await self.learn_roles(guild)
            self._surveyed_at = time.monotonic()

    async def _list_guilds(self) -> list[str]:
        if self.guilds is not None:
            return list(self.guilds)
        return [guild.id for guild in await self._rest.fetch(list[wire.Identified], Route("GET", "/users/@me/guilds"))]
