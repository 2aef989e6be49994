"""A real Synapse as the chaos benchmark's platform. The gateway reaches it through a proxy that injects the faults."""

import contextlib
import logging
from collections import deque
from collections.abc import Sequence
from typing import Self

import aiohttp
from aiohttp import web
from yarl import URL

from benchmarks.sites import until
from tests.fakes.server import Server, cut, json_response
from tests.synapse.people import Matrix
from tests.synapse.server import Synapse

logging.getLogger("nio").setLevel(logging.ERROR)


class Homeserver(Matrix):
    """It makes a direct chat with each of `people` and the reviewer, and `rooms`. Every other one is encrypted."""

    def __init__(self, synapse: Synapse, people: Sequence[str], rooms: Sequence[str]) -> None:
        super().__init__(synapse)
        self._wanted, self._stack = (people, rooms), contextlib.AsyncExitStack()
        self._syncs: dict[int, web.Request] = {}
        self._faults = deque[str]()

    async def __aenter__(self) -> Self:
        self._http = await self._stack.enter_async_context(aiohttp.ClientSession())
        proxy = Server()
        proxy.app.router.add_route("*", "/{path:.*}", self._forward)
        self.settings["homeserver"] = (await self._stack.enter_async_context(proxy)).url
        people, rooms = self._wanted
        for number, name in enumerate(["reviewer", *people]):
            await self.open_dm(name, encrypted=number % 2 == 0)
        for number, name in enumerate(rooms):
            await self.open_room(name, "member", encrypted=number % 2 == 0)
        return self

    async def __aexit__(self, *_: object) -> None:
        await super().__aexit__()
        await self._stack.aclose()

    @property
    def online(self) -> bool:
        return bool(self._syncs)

    async def connected(self, timeout: float) -> None:
        await until(lambda: self.online, timeout)
        await self.joined(*self.chats.values())

    def drop_connection(self) -> None:
        for request in self._syncs.values():
            cut(request)

    def swallow_reply(self) -> None:
        self._faults.append("swallow")

    def rate_limit(self) -> None:
        self._faults.append("limit")

    async def _forward(self, request: web.Request) -> web.Response:
        fault = self._faults.popleft() if self._faults and "/send/" in request.path else None
        if fault == "limit":
            return json_response({"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 1000}, 429)
        url = URL(self.synapse.url + request.raw_path, encoded=True)
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}
        if request.path.endswith("/sync"):
            self._syncs[id(request)] = request
        try:
            async with self._http.request(request.method, url, headers=headers, data=await request.read()) as answer:
                status, body = answer.status, await answer.read()
        finally:
            self._syncs.pop(id(request), None)
        return cut(request) if fault else web.Response(body=body, status=status, content_type="application/json")
