"""The two private names of discord.py that the adapter relies on. A failure here means that they have moved."""

import asyncio
from types import SimpleNamespace

import pytest
from discord.http import HTTPClient, Route

from channels.discord import DiscordSettings
from channels.discord.connection import Connection
from channels.discord.rest import Rest
from channels.timeouts import Timeouts
from tests.fakes.discord import Discord


@pytest.fixture
async def account(untimed):
    async with Discord() as fake:
        settings = DiscordSettings(**fake.settings)
        yield SimpleNamespace(rest=(rest := Rest(settings)), gateway_url=settings.gateway_url)
        await rest.close()


async def test_the_socket_gives_raw_events_to_our_parsers(account):
    ready = asyncio.get_running_loop().create_future()
    listener = SimpleNamespace(handlers={"READY": ready.set_result}, wait_for_room=lambda: asyncio.sleep(0))
    running = asyncio.create_task(Connection(account.rest, account.gateway_url, listener, True, Timeouts()).run())
    await asyncio.wait([ready, running], timeout=30, return_when=asyncio.FIRST_COMPLETED)
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)
    assert "session_id" in ready.result()


async def test_a_request_cancelled_during_a_global_limit_does_not_hold_back_the_next(account, monkeypatch):
    async def cancelled_while_limited(http, route):
        http._global_over.clear()
        raise asyncio.CancelledError

    await account.rest.login()
    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(HTTPClient, "request", cancelled_while_limited)
        await account.rest.call(Route("GET", "/gateway/bot"))
    assert "url" in await account.rest.call(Route("GET", "/gateway/bot"))
