"""Holds the websocket: identifies, resumes, and passes on raw events.

discord.py does the framing, compression and heartbeats. Its `Client.connect` is not used, since that uses one
address for the whole process, ends at the first event that it cannot parse, and never asks about the identify limit.
"""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NoReturn, Protocol

import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import HTTPClient, Route
from yarl import URL

from channels.discord import wire
from channels.discord.errors import translated
from channels.discord.rest import REQUEST_TIMEOUT, Rest
from channels.failures import Unavailable
from channels.timeouts import Timeouts

log = logging.getLogger(__name__)

# Of the 1000 identifies that a bot has in a day. Discord resets the token of one that takes more.
PLENTY_OF_IDENTIFIES = 500
RESERVED_IDENTIFIES = 20
SECONDS_BETWEEN_IDENTIFIES = 5.0

Handlers = Mapping[str, Callable[[object], None]]

# No voice channel is ever joined, so the SDK need not warn of the libraries for that.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class Listener(Protocol):
    @property
    def handlers(self) -> Handlers:
        """By the name of the event. None of them raises."""

    @property
    def live(self) -> bool:
        """Whether READY or RESUMED has come since the last drop."""

    def dropped(self) -> None: ...

    async def wait_for_room(self) -> None: ...


class _Client(discord.Client):
    """A minimal client, with the token and intents that the websocket needs. Events go uncached to `handlers`."""

    def __init__(self, http: HTTPClient, handlers: Handlers, reads_content: bool, longest_silence: float) -> None:
        intents = discord.Intents(guilds=True, guild_messages=True, dm_messages=True, message_content=reads_content)
        super().__init__(intents=intents, heartbeat_timeout=longest_silence)
        self.http = http
        self.loop = http.loop
        self._connection.parsers = dict(handlers)


def identify_delay(limit: wire.StartLimit) -> float:
    """Nothing while there are plenty. After that, the rest are spread over the time until there are new ones."""
    if limit.remaining >= PLENTY_OF_IDENTIFIES:
        return 0
    return limit.reset_after / 1000 / max(limit.remaining - RESERVED_IDENTIFIES, 1)


async def _poll(socket: DiscordWebSocket) -> None:
    try:
        await socket.poll_event()
    except json.JSONDecodeError as error:  # the SDK prefers orjson, which refuses a lone surrogate
        event = json.dumps(json.loads(error.doc), ensure_ascii=False)
        await socket.received_message(event.encode(errors="replace").decode())


class Connection:
    def __init__(
        self, rest: Rest, gateway_url: str | None, listener: Listener, reads_content: bool, timeouts: Timeouts
    ) -> None:
        self._rest = rest
        self._gateway_url = gateway_url
        self._listener = listener
        self._reads_content = reads_content
        self._timeouts = timeouts

    async def run(self) -> NoReturn:
        """Reconnects after a drop by itself, and raises when a new connection fails too."""
        http = (await self._rest.login()).http
        client = _Client(http, self._listener.handlers, self._reads_content, self._timeouts.discord_silence)
        resumable: DiscordWebSocket | None = None
        with translated():
            while True:
                connected_at = time.monotonic()
                socket = await self._connect(client, resumable)
                can_resume = await self._read(socket)
                session_expired = resumable is not None and not can_resume
                if not self._listener.live and not session_expired:
                    raise Unavailable("Discord closed a new connection", SECONDS_BETWEEN_IDENTIFIES)
                self._listener.dropped()
                resumable = socket if can_resume else None
                await asyncio.sleep(connected_at + self._timeouts.discord_resume_pause - time.monotonic())

    async def _connect(self, client: _Client, old: DiscordWebSocket | None) -> DiscordWebSocket:
        url = old.gateway if old else await self._wait_to_identify()
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT):
                return await DiscordWebSocket.from_client(
                    client,
                    initial=True,  # or the SDK waits 5 s
                    gateway=url,
                    resume=old is not None,
                    session=old.session_id if old else None,
                    sequence=old.sequence if old else None,
                )
        except ReconnectWebSocket:
            raise Unavailable("Discord closed a new connection") from None

    async def _wait_to_identify(self) -> URL:
        info = await self._rest.fetch(wire.GatewayInfo, Route("GET", "/gateway/bot"))
        if delay := identify_delay(info.session_start_limit):
            left = info.session_start_limit.remaining
            log.warning("Discord allows this bot only %d more connections today: waiting %.0f s", left, delay)
            await asyncio.sleep(delay)
        return URL(self._gateway_url or info.url)

    async def _read(self, socket: DiscordWebSocket) -> bool:
        """Returns when the socket drops or goes silent, and says whether its session can be resumed."""
        try:
            while True:
                await self._listener.wait_for_room()
                await _poll(socket)
        except ReconnectWebSocket as drop:
            return drop.resume
        finally:
            # The code 1000 would end the session, but only on a socket that is still open.
            with suppress(TimeoutError):
                async with asyncio.timeout(self._timeouts.socket_close):
                    await socket.close(code=1000)
