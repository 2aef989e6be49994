"""Sessions over HTTP, and with a server that is built on the SDK."""

import asyncio
import json
import sys
from unittest.mock import AsyncMock

import mcp_types as types
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gateway.config.mcp import McpServer
from gateway.core.secrets import Secrets
from gateway.features.mcp import transports
from gateway.features.mcp.definitions import CutOff, ServerDown
from gateway.features.mcp.session import Session, open_session
from tests.fakes.waiting import PATIENCE
from tests.gateway.features.mcp.warehouse import answer

ON_THE_SDK = """
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("abacus")

@server.tool()
async def add(a: int, b: int, context: Context) -> int:
    await context.notify_tools_changed()
    return a + b

server.run()
"""


@pytest.fixture
async def remote(warehouse):
    async def handle(request):
        if request.headers.get("Authorization") != "Bearer sesame":
            return web.Response(status=401)
        if server.status:
            return web.Response(status=server.status)
        message = await request.json()
        if "id" not in message:
            return web.Response(status=202)
        reply = answer(warehouse.folder, message)
        if server.streams:
            return web.Response(text=f"data: {json.dumps(reply)}\n\n", content_type="text/event-stream")
        return web.json_response(reply, headers={"Mcp-Session-Id": "one"})

    app = web.Application(client_max_size=4 << 20)
    app.router.add_post("/mcp", handle)
    async with TestServer(app) as server:
        server.status, server.streams = 0, False
        yield server


def session_with(tmp_path, on_news=lambda: None, **settings):
    return open_session(McpServer(**settings), tmp_path, Secrets(), on_news)


async def test_over_http_a_call_that_may_have_arrived_is_told_from_one_that_did_not(tmp_path, remote, warehouse):
    url, headers = str(remote.make_url("/mcp")), {"Authorization": "Bearer sesame"}
    async with session_with(tmp_path, url=url, headers=headers) as session:
        assert [definition.name for definition in await session.definitions()] == list(warehouse.tools)
        assert (await session.call("order", {"item": "nails"})).text == "12 nails"
        for status, error in {504: CutOff, 202: CutOff, 200: CutOff, 404: ServerDown, 403: ServerDown}.items():
            remote.status = status
            with pytest.raises(error):
                await session.call("order", {"item": "nails"})


async def test_a_streamed_answer_may_be_large_and_one_past_the_limit_has_no_known_outcome(
    tmp_path, remote, monkeypatch
):
    settings = {"url": str(remote.make_url("/mcp")), "headers": {"Authorization": "Bearer sesame"}}
    remote.streams, item = True, "n" * (2 << 20)
    async with session_with(tmp_path, **settings) as session:
        assert len((await session.call("order", {"item": item})).text) > len(item)
    monkeypatch.setattr(transports, "LARGEST_EVENT", 1000)
    async with session_with(tmp_path, **settings) as session:
        with pytest.raises(CutOff, match="limit"):
            await session.call("order", {"item": item[:1000]})


@pytest.mark.parametrize(("version", "names"), [("2025-11-25", ["a"]), ("2026-07-28", ["a", "b"])])
async def test_an_empty_cursor_ends_a_list_only_in_the_older_protocols(version, names):
    client = AsyncMock(protocol_version=version)
    client.list_tools.side_effect = [
        types.ListToolsResult(tools=[types.Tool(name=name, input_schema={"type": "object"})], next_cursor=cursor)
        for name, cursor in [("a", ""), ("b", None)]
    ]
    assert [definition.name for definition in await Session(client, Secrets()).definitions()] == names


@pytest.mark.parametrize(("path", "cause"), [("/mcp", "HTTP 401"), ("/elsewhere", "does not speak MCP")])
async def test_a_refusal_names_its_cause(tmp_path, remote, path, cause):
    with pytest.raises(ServerDown, match=cause):
        async with session_with(tmp_path, url=str(remote.make_url(path))):
            pass


async def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(ServerDown, match="/nowhere` cannot be started"):
        async with session_with(tmp_path, command=["./nowhere"]):
            pass


async def test_a_server_of_the_newest_protocol_is_heard_when_its_tools_change(tmp_path):
    news = asyncio.Event()
    async with session_with(tmp_path, news.set, command=[sys.executable, "-c", ON_THE_SDK]) as session:
        (definition,) = await session.definitions()
        assert definition.parameters["required"] == ["a", "b"]
        assert (await session.call("add", {"a": 2, "b": 3})).text == "5"
        await asyncio.wait_for(news.wait(), PATIENCE)
