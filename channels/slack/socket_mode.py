"""Keeps a Socket Mode connection open."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from slack_bolt import BoltResponse
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse

from channels.contract import Host
from channels.failures import Refused, Unauthorized, Unavailable
from channels.slack.api import Api, Json, call
from channels.slack.tasks import Tasks
from channels.timeouts import Timeouts

log = logging.getLogger(__name__)

CHECK_SECONDS = 0.25
CONNECT_SECONDS = 9  # Less than `Timeouts.slack_ping`, after which the SDK would try the spent address again.
ACKNOWLEDGE_SECONDS = 3

Handler = Callable[[Json], Awaitable[BoltResponse]]


async def listen(api: Api, app_token: str, host: Host, handle: Handler, timeouts: Timeouts) -> None:
    """Reconnects by itself, and raises when that fails."""
    connections: list[_Connection] = []
    try:
        while True:
            address = await new_address(api, app_token)
            connections.append(current := _Connection(api, app_token, handle, timeouts))
            await current.open(address)
            # On a routine refresh the old connection serves until the new one is up, so nothing was missed.
            if len(connections) == 1 or not await connections[0].is_connected():
                host.connected()
            if len(connections) > 1:
                await connections[0].envelopes.wait(ACKNOWLEDGE_SECONDS)
                await connections[0].close()
                del connections[0]
            if not await current.wait_for_refresh():
                host.disconnected("the connection to Slack dropped or stalled")
    finally:
        await asyncio.gather(*(connection.close() for connection in connections))


async def new_address(api: Api, app_token: str) -> str:
    try:
        if not app_token.isascii() or not app_token.isprintable():
            raise Refused("the token has stray characters in it")
        return str((await call(api.web.apps_connections_open(app_token=app_token)))["url"])
    except (Unauthorized, Refused):
        raise Unauthorized(
            "Slack rejected the app token: turn on Socket Mode, and set `app_token` to an app-level token (xapp-…) "
            "with the scope connections:write, from the app's Basic Information page"
        ) from None


class _Connection(SocketModeClient):
    """The SDK's client, for one connection only. Its own reconnecting tells nobody, and retries a bad token forever."""

    def __init__(self, api: Api, app_token: str, handle: Handler, timeouts: Timeouts) -> None:
        sdk_log = logging.getLogger(f"{__name__}.sdk")
        sdk_log.setLevel(logging.WARNING)  # Below this it logs every payload.
        super().__init__(app_token, sdk_log, api.web, auto_reconnect_enabled=False, ping_interval=timeouts.slack_ping)
        self._timeouts = timeouts
        self.proxy = api.web.proxy
        self.envelopes = Tasks()
        self._handle = handle
        self._greeted = asyncio.Event()
        self._refresh = asyncio.Event()

    async def open(self, address: str) -> None:
        self.wss_uri = address
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self.connect()  # type: ignore[no-untyped-call]
                await self._greeted.wait()
        except TimeoutError:
            raise Unavailable("Slack's socket could not be opened") from None

    async def wait_for_refresh(self) -> bool:
        """True when Slack asks for a new connection, and False if this one is lost first."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    return await self._refresh.wait()
            if not await self.is_connected():
                return False

    async def run_message_listeners(self, message: Json, raw_message: str) -> None:
        """The SDK starts this once for each frame, in the order of arrival."""
        if message.get("type") == "hello":
            self._greeted.set()
        elif message.get("type") == "disconnect":
            self._refresh.set()
        elif "envelope_id" in message and not self.closed:
            self.envelopes.start(self._store_and_acknowledge(message))

    async def _store_and_acknowledge(self, envelope: Json) -> None:
        try:
            response = await self._handle(envelope.get("payload", {}))
            if response.status == 200:
                answer = json.loads(response.body) if response.body else None
                await self.send_socket_mode_response(SocketModeResponse(envelope["envelope_id"], answer))
        except Exception as error:
            log.warning("A delivery from Slack was not acknowledged: %r", error)

    async def close(self) -> None:
        self.closed = True
        await self.envelopes.cancel()
        with suppress(TimeoutError):  # A stalled peer never answers the closing handshake.
            async with asyncio.timeout(self._timeouts.socket_close):
                await super().close()  # type: ignore[no-untyped-call]
        own = [task for task in (self.message_processor, self.message_receiver, self.current_session_monitor) if task]
        for task in own:
            task.cancel()
        await asyncio.gather(*own, self.aiohttp_client_session.close(), return_exceptions=True)
