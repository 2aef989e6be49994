"""A gateway whose people sign in to the tracker."""

import contextlib
import html
import re
from dataclasses import dataclass

import httpx2
import pytest

from gateway.app.console.server import serving, take_port
from tests.fakes import ToolCall
from tests.gateway.features.mcp.tracker import running_tracker
from tests.harness import Site, person

MY_ISSUES, CLOSE = ToolCall("tracker_my_issues"), ToolCall("tracker_close_issue", {"issue": 7})
LINK = re.compile(r"http://127\.0\.0\.1:\d+/connect/[\w-]+")


@pytest.fixture(scope="module")
def running():
    with running_tracker() as tracker:
        yield tracker


@pytest.fixture
def tracker(running):
    running.reset()
    return running


@dataclass
class Office:
    """A gateway with its HTTP port, whose seed has the tracker's tools in a room and in direct messages."""

    site: Site
    tracker: object
    stack: contextlib.AsyncExitStack
    port: int = 0

    async def start(self, platform="slack", seed=None, http=None, **server):
        site = self.site
        site.config["http"] = {"port": 0, **(http or {})}
        self.server = {"url": self.tracker.endpoint, "auth": "person", "trusted": True, **server}
        site.config["tools"]["mcp"] = {"tracker": self.server}
        self.desk = await site.desk(platform, **{"tools": ["tracker_*"], **(seed or {})})
        self.desk.seed["channels"].append(f"{platform}:dm")
        site.config["people"] = {name: [person(self.desk.platform, name)] for name in ("ana", "ben")}
        self.browser, self._port = (
            await self.new_browser(),
            await self.stack.enter_async_context(contextlib.AsyncExitStack()),
        )
        await self.serve()

    async def serve(self):
        """Starts the gateway. It has the same port each time, so that its links stay valid."""
        site = self.site
        await self._port.aclose()
        await site.start()
        http = site.runtime.project.settings.http
        port = take_port(http.model_copy(update={"port": self.port}))
        await self._port.enter_async_context(serving(site.service, http, port))
        self.port = site.runtime.port

    async def new_browser(self):
        return await self.stack.enter_async_context(httpx2.AsyncClient(trust_env=False))

    def dm(self, name):
        return self.desk.platform.dm(self.desk.platform.user(name))

    async def link(self, name):
        return LINK.search(str((await self.dm(name).expect(lambda message: LINK.search(str(message.raw)))).raw))[0]

    async def way_back(self, link, account):
        """Where the tracker sends the browser, once that account has consented. With none, it has declined."""
        onward = html.unescape(re.search(r'href="([^"]+)"', (await self.browser.post(link)).text)[1])
        return await consent(self.browser, onward, account)

    async def sign_in(self, name):
        return await self.browser.get(await self.way_back(await self.link(name), name))

    async def connect(self, name):
        turn = await self.site.ask(self.dm(name), name, MY_ISSUES)
        assert "tracker is connected" in (await self.sign_in(name)).text
        await turn.answered()
        return turn

    async def result(self, name, step=MY_ISSUES):
        turn = await self.site.ask(self.dm(name), name, step)
        await turn.answered()
        return turn.results[-1]

    async def command(self, name, *words):
        words = ("seedgate", " ".join(words)) if self.desk.platform.name == "slack" else (words[0], " ".join(words[1:]))
        sent = await self.dm(name).command(self.desk.platform.user(name), *words)
        return (await self.dm(name).expect(lambda message: message.at > sent.at)).text

    @property
    def accounts(self):
        return [account for _, account in self.tracker.calls]


async def consent(browser, authorization_url, account):
    page = (await browser.get(authorization_url)).headers["location"]
    return (await browser.get(f"{page}&account={account}")).headers["location"]


@pytest.fixture
async def office(site, tracker):
    async with contextlib.AsyncExitStack() as stack:
        yield Office(site, tracker, stack)


def has_button(label):
    return lambda message: label in [button.label for button in message.buttons]
