"""Tries the token, the intent and a channel over REST alone, so that no session is started."""

import asyncio
from collections.abc import Iterable
from functools import reduce
from operator import or_

from discord import ApplicationFlags, Permissions
from discord.http import Route
from pydantic import BaseModel

from channels.discord import wire
from channels.discord.dispatch import PERMISSIONS, invite_link
from channels.discord.errors import FORUM
from channels.discord.rest import Rest
from channels.events import Place
from channels.findings import Finding

_INTENT = ApplicationFlags(gateway_message_content=True, gateway_message_content_limited=True).value


class _Application(wire.Identified):
    name: str
    flags: int | None = None
    interactions_endpoint_url: str | None = None
    approximate_guild_count: int | None = None

    @property
    def has_intent(self) -> bool | None:
        return None if self.flags is None else bool(self.flags & _INTENT)


class _Role(wire.Identified):
    permissions: int


class _Guild(BaseModel):
    roles: list[_Role]


async def has_intent(rest: Rest) -> bool | None:
    """Whether Message Content Intent is on. None if Discord does not say."""
    return (await _application(rest)).has_intent


async def examine_account(rest: Rest) -> list[Finding]:
    application = await _application(rest)
    findings = [Finding("ok", f"the token is that of {application.name}"), _intent(application.has_intent)]
    if application.interactions_endpoint_url:
        fix = "empty Interactions Endpoint URL, under General Information in the Developer Portal"
        findings.append(Finding("failed", f"buttons and commands go to another address: {fix}"))
    if application.approximate_guild_count == 0:
        findings.append(Finding("warning", f"the bot is in no server. Invite it: {invite_link(application.id)}"))
    return findings


async def examine_channel(rest: Rest, place: Place, listens: bool) -> Finding:
    channel = await _channel(rest, place.channel)
    if channel.place.thread:
        return Finding("failed", f"this is a thread: write it as {channel.parent_id}/{channel.id}")
    if place.thread and (await _channel(rest, place.thread)).parent_id != place.channel:
        return Finding("failed", "the thread is not in that channel: /whoami in the thread shows its address")
    if channel.is_forum and not (place.thread or listens):
        return Finding("failed", FORUM)
    if not channel.guild_id:
        return Finding("ok", "the bot can see this chat")
    held = await _permissions(rest, channel.guild_id, channel.permission_overwrites, (await rest.login()).me)
    if not (missing := [name for name, wanted in PERMISSIONS if wanted and not getattr(held, name)]):
        return Finding("ok", f"the bot has every permission in #{channel.name}")
    can_talk = held.view_channel and (held.send_messages_in_threads if place.thread else held.send_messages)
    names = ", ".join(name.replace("read_messages", "view_channel").replace("_", " ").title() for name in missing)
    text = f"the bot lacks {names} in #{channel.name}: allow that for its role, in the channel's permissions"
    return Finding("warning" if can_talk else "failed", text)


async def may_read(rest: Rest, room: str, user: str) -> bool:
    """Raises `Refused` for someone who is not in the room's server."""
    if not (channel := await _channel(rest, room)).guild_id:
        return False
    held = await _permissions(rest, channel.guild_id, channel.permission_overwrites, user)
    return held.view_channel and held.read_message_history


def _intent(is_on: bool | None) -> Finding:
    if is_on is None:
        return Finding("skipped", "Discord did not say which intents the bot has")
    off = "off, so the bot reads only direct messages and those that mention it"
    return Finding("ok", f"Message Content Intent is {'on' if is_on else off}")


async def _application(rest: Rest) -> _Application:
    return await rest.fetch(_Application, Route("GET", "/applications/@me"))


async def _channel(rest: Rest, id: str) -> wire.Channel:
    return await rest.fetch(wire.Channel, Route("GET", "/channels/{channel_id}", channel_id=id))


async def _permissions(rest: Rest, guild_id: str, overwrites: list[wire.Overwrite], user: str) -> Permissions:
    """In Discord's order: the roles together, then the overwrites for everyone, for those roles, and for the user."""
    guild, member = await asyncio.gather(
        rest.fetch(_Guild, Route("GET", "/guilds/{guild_id}", guild_id=guild_id)),
        rest.fetch(wire.Member, Route("GET", "/guilds/{guild_id}/members/{user}", guild_id=guild_id, user=user)),
    )
    held = Permissions(_union(role.permissions for role in guild.roles if role.id in (guild_id, *member.roles)))
    if held.administrator:
        return Permissions.all()
    for ids in ([guild_id], member.roles, [user]):
        layer = [overwrite for overwrite in overwrites if overwrite.id in ids]
        held.handle_overwrite(_union(each.allow for each in layer), _union(each.deny for each in layer))
    return held


def _union(bits: Iterable[int]) -> int:
    return reduce(or_, bits, 0)
