"""Servers on loopback, and a resolver that knows only what a test tells it. Nothing else can be dialled."""

import contextlib
import socket
from dataclasses import dataclass, field
from ipaddress import ip_address

import pytest
from aiohttp import web

from gateway.security.egress import policy

OUTSIDE = "127.0.0.1"
"""It stands for the internet where a test uses `outside`."""
INSIDE = "127.0.0.2"


@dataclass
class Seen:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Server:
    """`routes` has a response, or an async function of the request, for each path."""

    host: str
    port: int = 0
    routes: dict = field(default_factory=dict)
    seen: list = field(default_factory=list)

    def url(self, path="", name=None):
        return f"http://{name or self.host}:{self.port}{path}"

    def serve(self, path, body="", status=200, mime=None, **headers):
        """A mapping goes as JSON."""

        async def answer(request):
            if isinstance(body, dict):
                return web.json_response(body, status=status)
            data = body.encode() if isinstance(body, str) else body
            return web.Response(body=data, status=status, headers={"Content-Type": mime or "text/plain", **headers})

        self.routes[path] = answer

    async def _handle(self, request):
        query = {name: ",".join(request.query.getall(name)) for name in request.query}
        self.seen.append(Seen(request.method, request.path, query, request.headers, await request.read()))
        return await self.routes[request.path](request) if request.path in self.routes else web.Response(status=404)


@contextlib.asynccontextmanager
async def serving(host):
    server, app = Server(host), web.Application()
    app.router.add_route("*", "/{rest:.*}", server._handle)
    runner = web.AppRunner(app, shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, 0).start()
        server.port = runner.addresses[0][1]
        yield server
    finally:
        await runner.cleanup()


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """A name's addresses, or a function that gives them. Numbers such as 2130706433 are read as the system does."""
    known = {"localhost": ["127.0.0.1"]}

    async def look_up(host):
        if host not in known:
            return [socket.inet_ntoa(socket.inet_aton(host))]
        return known[host]() if callable(known[host]) else known[host]

    async def addresses(egress, host):
        found = await passed(egress, host)
        if not all(ip_address(address).is_loopback for address in found):
            pytest.fail(f"a test tried to dial {found}")
        return found

    passed = policy.EgressPolicy.addresses
    monkeypatch.setattr(policy, "look_up", look_up)
    monkeypatch.setattr(policy.EgressPolicy, "addresses", addresses)
    return known


@pytest.fixture
async def server():
    """It is private, as loopback really is."""
    async with serving("127.0.0.1") as started:
        yield started


@pytest.fixture
async def outside(monkeypatch, names):
    """`pages.test`, which the egress policy takes for a public host."""
    monkeypatch.setattr(policy, "is_public", lambda address: str(address) == OUTSIDE)
    names["pages.test"] = [OUTSIDE]
    async with serving(OUTSIDE) as started:
        yield started


@pytest.fixture
async def inside(names):
    """`intranet.test`, which stays private beside `outside`."""
    with socket.socket() as probe:
        try:
            probe.bind((INSIDE, 0))
        except OSError:
            pytest.skip(f"{INSIDE} is not a loopback address here")
    names["intranet.test"] = [INSIDE]
    async with serving(INSIDE) as started:
        started.serve("/admin", "an internal page")
        yield started
