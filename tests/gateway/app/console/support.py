"""The console of a site's gateway, and a client that holds its token."""

import asyncio
import contextlib
import json

import aiohttp
from yarl import URL

from gateway.app.console.server import serving, take_port
from gateway.storage.db.tables import TurnRow
from gateway.storage.queue.turns import RUNNABLE
from tests.fakes.model import ToolCall
from tests.fakes.waiting import PATIENCE

REFUND = ToolCall("refund", {"order": 17, "amount": 20})


def shop(site, **settings):
    tools = ["refund", "add_note", "export"]
    rules = [{"tool": "refund", "tier": 3}, {"tool": "add_note", "tier": 2}]
    return site.seed("shop", **{"name": "Sam", "tools": tools, "rules": rules, **settings})


class Console:
    def __init__(self, site):
        self.site, self._stack = site, contextlib.AsyncExitStack()

    async def start(self, connected=None, **http):
        self.site.config["http"] = {"port": 0, **http}
        await self.site.start(connected)
        settings = self.site.runtime.project.settings.http
        port = self._stack.enter_context(take_port(settings))
        self.link = await self._stack.enter_async_context(serving(self.site.service, settings, port))
        self.url = f"http://127.0.0.1:{port.getsockname()[1]}"
        self.token = http.get("token") or URL(self.link).query["token"]
        self.bearer = {"Authorization": f"Bearer {self.token}"}
        self._http = await self._stack.enter_async_context(aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()))

    def link_to(self, path):
        """It signs a browser in and opens that page, in one load."""
        return str(URL(self.url + path).update_query(token=self.token))

    async def stop(self):
        await self._stack.aclose()

    async def restart(self, **http):
        await self.stop()
        await self.site.stop()
        await self.start(**http)

    async def request(self, method, path, headers=None, **options):
        """Without `headers`, it sends the token."""
        headers = self.bearer if headers is None else headers
        response = await self._http.request(method, self.url + path, headers=headers, allow_redirects=False, **options)
        response.body = await response.text()
        return response

    async def status(self, method, path, headers):
        """It reads no body, so it suits a stream too."""
        async with self._http.request(method, self.url + path, headers=headers, allow_redirects=False) as response:
            return response.status

    async def page(self, path):
        response = await self.request("GET", path)
        assert response.status == 200, response.body
        return response.body

    async def post(self, path, headers=None, /, **body):
        response = await self.request("POST", path, headers, json=body)
        assert response.status == 200, response.body
        await self.site.until(lambda: not self.site.rows(TurnRow, status=RUNNABLE))
        await self.site.settle()
        return json.loads(response.body)

    async def ask(self, *steps, text="please", chat="shop"):
        script = self.site.director.script(*steps)
        await self.post(f"/chat/{chat}", text=f"{text} {script.tag}")
        return script

    @contextlib.asynccontextmanager
    async def stream(self, path, headers=None):
        """Gives a function that returns the next update that a probe accepts."""
        headers = (headers or self.bearer) | {"Accept": "text/event-stream"}
        async with self._http.get(self.url + path, headers=headers) as response:

            async def until(probe=bool):
                async with asyncio.timeout(PATIENCE):
                    while not probe(update := json.loads((await response.content.readuntil(b"\n\n"))[6:])):
                        pass
                return update

            yield until
