"""Keeps the bot's global slash commands the same as the gateway's."""

import asyncio
import logging
import re
from collections.abc import Mapping

from discord import AppCommandOptionType
from discord.http import Route

from channels.backoff import backoff
from channels.contract import Host
from channels.discord import wire
from channels.discord.rest import Rest
from channels.failures import ChannelError, Unavailable

log = logging.getLogger(__name__)

MOST_COMMANDS = 100
LONGEST_DESCRIPTION = 100
SECONDS_BETWEEN_CHECKS = 10.0

_NAME = re.compile(r"[-\w]{1,32}")
_SERVERS_AND_DIRECT_CHATS = [0, 1]
_STRING = AppCommandOptionType.string.value
_TEXT = wire.CommandOption(type=_STRING, name="text", description="Anything to add")
_CODE = wire.CommandOption(type=_STRING, name="code", description="The code that the gateway printed", required=True)


def slash_commands(commands: Mapping[str, str]) -> list[wire.SlashCommand]:
    """Leaves out what Discord would refuse, since one bad command fails them all."""
    described = {"pair": "Become the owner of this bot", **commands}
    valid = [name for name in described if _NAME.fullmatch(name) and name == name.lower()][:MOST_COMMANDS]
    if left_out := sorted(described.keys() - valid):
        log.warning(
            "Discord takes 100 commands, each of up to 32 lower-case letters. Left out: %s", ", ".join(left_out)
        )
    return [
        wire.SlashCommand(
            name=name,
            description=" ".join(described[name].split())[:LONGEST_DESCRIPTION].strip() or name,
            options=[_CODE if name == "pair" else _TEXT],
            contexts=_SERVERS_AND_DIRECT_CHATS,
        )
        for name in sorted(valid)
    ]


async def keep_registered(rest: Rest, host: Host) -> None:
    """Runs until cancelled, since a reload can change the commands. Chat works without them."""
    settled: dict[str, str] | None = None
    failures = 0
    while True:
        commands, wait = dict(host.commands), SECONDS_BETWEEN_CHECKS
        try:
            if commands != settled:
                await _register(rest, slash_commands(commands))
            settled, failures = commands, 0
        except Unavailable as failure:
            log.warning("Discord's slash commands are not registered yet: %s", failure)
            wait = max(backoff(failures := failures + 1, first=wait, longest=300), failure.retry_after or 0)
        except ChannelError as failure:
            log.error("Discord's slash commands could not be registered: %s", failure)
            settled = commands
        await asyncio.sleep(wait)


async def _register(rest: Rest, wanted: list[wire.SlashCommand]) -> None:
    application = await rest.fetch(wire.Identified, Route("GET", "/applications/@me"))
    path = f"/applications/{application.id}/commands"
    registered = await rest.fetch(list[wire.SlashCommand], Route("GET", path))
    if sorted(registered, key=lambda command: command.name) != wanted:
        await rest.call(Route("PUT", path), json=[command.model_dump() for command in wanted])
