"""The adapter of docs/reference/adapters.md, found by its entry point and put through the conformance cases."""

import itertools
import re
import tomllib
from collections import deque
from datetime import UTC, datetime
from pathlib import Path

import pytest
from aiohttp import web

from channels import platforms
from channels.conformance.driver import Shown
from channels.conformance.suite import Conformance
from channels.events import Place
from tests.fakes.server import Server
from tests.fakes.waiting import Signal
from tests.manual import ROOT

EXAMPLE = ROOT / "examples" / "adapter"


class FakeCorkboard(Server):
    """The service, and its driver."""

    user, room, direct = "ann", Place("support"), Place("ann", peer="ann")

    def __init__(self):
        super().__init__()
        self.platform = platforms.find("corkboard")
        self.settings = {"token": "cork-0123456789", "api_url": self.url}
        self.posts, self.said, self.pending, self.last_ack = {}, {}, deque(), None
        self.ids, self.changed = map(str, itertools.count()), Signal()
        self.app.router.add_post("/{method}", self.serve)

    async def serve(self, request):
        if request.headers["Authorization"] != self.settings["token"]:
            raise web.HTTPUnauthorized
        body, result = await request.json(), None
        match request.match_info["method"]:
            case "next":
                result = await self.changed.until(lambda: self.pending and self.pending[0], 60)
            case "ack":
                self.last_ack = self.pending.popleft() | body
                self.changed.fire()
            case "post" if body["chat"] in ("support", "ann"):
                self.posts[result := body["key"]] = body
            case "post":
                raise web.HTTPNotFound(text="no such chat")
            case "edit":
                self.posts[body["id"]] |= body
            case "delete":
                self.posts.pop(body["id"], None)
        return web.json_response(result)

    async def deliver(self, **fields):
        self.pending.append(event := {"id": next(self.ids), "user": self.user} | fields)
        self.changed.fire()
        assert await self.changed.until(lambda: not self.pending)
        return event

    async def say(self, place, text, *, mention=False):
        now = datetime.now(UTC).isoformat()
        event = await self.deliver(type="message", chat=place.channel, text=text, at=now, to_bot=mention)
        self.said[event["id"]] = event
        return event["id"]

    async def redeliver(self, message):
        await self.deliver(**self.said[message])

    async def send_unparsable(self):
        await self.deliver(type="message")

    async def command(self, place, name, text):
        await self.deliver(type="command", chat=place.channel, name=name, text=text)

    async def click(self, message, label):
        await self.deliver(type="click", chat=self.posts[message]["chat"], value=self.posts[message]["buttons"][label])

    async def notice(self):
        return self.last_ack["notice"]

    async def prompted(self):
        assert self.last_ack["prompt"]

    async def submit(self, text):
        await self.deliver(type="answer", chat=self.last_ack["chat"], value=self.last_ack["prompt"]["value"], text=text)

    def shown(self, place):
        posts = (post for post in self.posts.values() if post["chat"] == place.channel)
        return [Shown(post["key"], post["text"], tuple(post["buttons"])) for post in posts]


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """What installing the example leaves on the path."""
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    info = tmp_path / "corkboard-0.1.0.dist-info"
    info.mkdir()
    (info / "entry_points.txt").write_text(f"[{platforms.GROUP}]\ncorkboard = {points[platforms.GROUP]['corkboard']}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLE)


class TestCorkboard(Conformance):
    @pytest.fixture
    async def driver(self):
        async with FakeCorkboard() as fake:
            yield fake


def test_an_installed_platform_is_listed():
    assert "corkboard" in platforms.names()


def test_the_page_shows_only_code_that_runs_here():
    sources = "".join(
        path.read_text() for path in (EXAMPLE / "corkboard.py", EXAMPLE / "pyproject.toml", Path(__file__))
    )
    blocks = re.findall(r"```(?:python|toml)\n(.*?)```", (ROOT / "docs/reference/adapters.md").read_text(), re.S)
    assert blocks
    assert [block for block in blocks if block not in sources] == []
