"""The bot's menu of commands."""

import asyncio
import logging
import re
from collections.abc import Mapping

from aiogram import types
from aiogram.methods import SetMyCommands

from channels.contract import Host
from channels.failures import Refused, Unavailable
from channels.telegram.client import Client
from channels.telegram.inbound import menu_name

log = logging.getLogger(__name__)

NAME = re.compile(r"[a-z0-9_]{1,32}")
MOST_COMMANDS = 100
LONGEST_DESCRIPTION = 256
# Telegram does not document it, but refuses a menu whose names and descriptions add up to more than about 5,700.
MOST_BYTES = 5000
SECONDS_BETWEEN_CHECKS = 10.0


def menu_of(commands: Mapping[str, str]) -> list[types.BotCommand]:
    """The longest descriptions are cut until the whole fits, since one fault fails the whole menu."""
    names = [name for name in commands if NAME.fullmatch(menu_name(name))][:MOST_COMMANDS]
    if left_out := sorted(commands.keys() - names):
        log.warning("Telegram's menu takes 100 commands, each of up to 32 letters. Left out: %s", ", ".join(left_out))
    texts = {name: (commands[name].strip() or name).encode() for name in names}
    longest = LONGEST_DESCRIPTION
    while sum(len(name) + min(len(text), longest) for name, text in texts.items()) > MOST_BYTES:
        longest -= 1
    return [
        types.BotCommand(command=menu_name(name), description=text[:longest].decode(errors="ignore"))
        for name, text in texts.items()
    ]


async def keep_published(client: Client, host: Host, published: Mapping[str, str]) -> None:
    """A reload can change the commands."""
    while True:
        await asyncio.sleep(SECONDS_BETWEEN_CHECKS)
        if host.commands != published:
            published = dict(host.commands)
            await publish(client, published)


async def publish(client: Client, commands: Mapping[str, str]) -> None:
    try:
        await client.call(SetMyCommands(commands=menu_of(commands)))
    except (Refused, Unavailable) as failure:
        # Commands work without a menu, and Telegram can refuse a new one for many minutes after a few restarts.
        log.warning("Could not update the Telegram bot's menu of commands: %s", failure)
