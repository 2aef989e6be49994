"""Turns what discord.py and aiohttp raise into `channels.failures`."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

import aiohttp
import discord

from channels.failures import ChannelError, Refused, Unauthorized, Unavailable

UNKNOWN_GUILD = 10004
UNKNOWN_MEMBER = 10007
UNKNOWN_MESSAGE = 10008
UNKNOWN_USER = 10013
THREAD_ARCHIVED = 50083
THREAD_EXISTS = 160004
_TOO_FAST = (30046, 40003)  # edits of old messages, and opening direct chats

WRONG_TOKEN = (
    "Discord does not accept the token. In the Developer Portal, open the application's Bot page, "
    "press Reset Token, and give the new one as this account's `token`"
)
NO_INTENT = (
    "Discord does not let this bot read messages that do not mention it. In the Developer Portal, open the "
    "application's Bot page and turn on Message Content Intent, or give each of its channels `respond: mention`. "
    "Then start again"
)
_FATAL_CLOSES = {
    4004: WRONG_TOKEN,
    4010: "Discord refused the connection's shard: check `gateway_url`",
    4011: "The bot is in too many servers for one connection: remove it from some, or use a bot of its own",
    4012: "Discord no longer serves this version of its API: upgrade discord.py",
    4013: "Discord does not know the intents that were asked for: upgrade discord.py",
    4014: NO_INTENT,
}
_NO_DIRECT_MESSAGES = "the person must share a server with the bot, and allow direct messages from it"
FORUM = "a forum holds only posts, so use a text channel, or one of the posts as CHANNEL/THREAD"
_FIXES = {
    10003: "check the channel's id",
    50001: "invite the bot to that server, and let it view the channel",
    50007: _NO_DIRECT_MESSAGES,
    50008: FORUM,
    50013: "in that channel, give the bot the permissions that its invite link asks for",
    50278: _NO_DIRECT_MESSAGES,
    160005: "unlock the thread",
}


class RefusedWithCode(Refused):
    """A refusal by Discord. Keeps Discord's error code, for the few refusals that have a remedy."""

    def __init__(self, reason: str, code: int) -> None:
        super().__init__(reason)
        self.code = code


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except (discord.DiscordException, aiohttp.ClientError, OSError, ValueError) as error:
        # The cause is dropped, since it may hold a request's headers or an address with a token in it.
        raise _failure(error) from None


def _failure(error: Exception) -> ChannelError:
    match error:
        case discord.LoginFailure():
            return Unauthorized(WRONG_TOKEN)
        case discord.RateLimited():
            return Unavailable("Discord is limiting the rate of requests", error.retry_after)
        case discord.HTTPException():
            return _http_failure(error)
        case discord.ConnectionClosed() if error.code in _FATAL_CLOSES:
            return Unauthorized(_FATAL_CLOSES[error.code])
        case discord.ConnectionClosed():
            return Unavailable(f"Discord closed the connection with code {error.code}")
        case TimeoutError():
            return Unavailable("Discord did not answer in time")
        case aiohttp.ClientConnectorError():
            return Unavailable(f"Discord cannot be reached: {error}")
        case ValueError():
            return Unavailable("Discord's answer cannot be read")
        case _:
            return Unavailable(f"the connection to Discord failed ({type(error).__name__})")


def _http_failure(error: discord.HTTPException) -> ChannelError:
    if error.status == HTTPStatus.UNAUTHORIZED:
        return Unauthorized(WRONG_TOKEN)
    # Without a code, the text may be a whole page from a proxy.
    detail = f": {' '.join(error.text.split())} (code {error.code})" if error.code else ""
    reason = f"Discord answered {error.status}{detail}"
    passing = error.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    if passing or error.status >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code in _TOO_FAST:
        seconds = error.response.headers.get("Retry-After", "")
        return Unavailable(reason, float(seconds) if seconds.isdecimal() else None)
    return RefusedWithCode(f"{reason}; {_FIXES[error.code]}" if error.code in _FIXES else reason, error.code)
