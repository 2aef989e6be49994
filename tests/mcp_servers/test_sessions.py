"""Sessions over HTTP, and with a server that is built on the SDK."""

import asyncio
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from gateway.basics.secrets import Secrets
from gateway.config.mcp import McpServer
from gateway.mcp.errors import CutOff, ServerDown
from gateway.mcp.session import open_session
from tests.mcp_servers.warehouse import answer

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
        return web.json_response(answer(warehouse.folder, message), headers={"Mcp-Session-Id": "one"})

    app = web.Application()
    app.router.add_post("/mcp", handle)
    async with TestServer(app) as server:
        server.status = 0
        yield server


def session_with(tmp_path, on_news=lambda: None, **settings):
    return open_session(McpServer(**settings), tmp_path, Secrets(), on_news)


async def test_over_http_a_call_that_may_have_arrived_is_told_from_one_that_did_not(tmp_path, remote, warehouse):
    url, headers = str(remote.make_url("/mcp")), {"Authorization": "Bearer sesame"}
    async with session_with(tmp_path, url=url, headers=headers) as session:
        assert [definition.name for definition in await session.definitions()] == list(warehouse.tools)
        assert (await session.call("order", {"item": "nails"})).text == "12 nails"
        for status, error in {504: CutOff, 404: ServerDown, 403: ServerDown}.items():
            remote.status = status
            with pytest.raises(error):
                await session.call("order", {"item": "nails"})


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
        await asyncio.wait_for(news.wait(), 10)
