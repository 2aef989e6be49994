"""The start page, the inbox and the buttons of cards. A page's own address also streams its changes."""

import asyncio
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from aiohttp import web
from pydantic import BaseModel, Field

from channels.events import Notice, Place, Prompt
from channels.markdown.parse import parse
from channels.markdown.plain import plain
from gateway.app.console import views
from gateway.app.console.access import Audience, open_to, visitor_of
from gateway.app.console.chat_client import ChatClient, first_seed
from gateway.app.console.live import Streams, View, wants_stream
from gateway.app.console.params import read, root_of
from gateway.app.console.templating import draw
from gateway.config.project import INBOX
from gateway.runtime.runtime import Runtime
from gateway.storage.db.transaction import Tx


class _Pressed(BaseModel):
    value: str
    text: str | None = None


class _Position(BaseModel):
    page: Annotated[int, Field(ge=1)] = 1


class Pages:
    def __init__(self, runtime: Runtime, streams: Streams) -> None:
        self._runtime, self._streams = runtime, streams

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            *open_to(
                Audience.SIGNED_IN,
                web.get("/", self._home),
                web.get("/waiting", self._waiting),
                web.post("/press", self._press),
                web.static("/static", Path(__file__).with_name("static")),
            ),
            *open_to(Audience.APPROVERS, web.get("/inbox", self._inbox)),
        ]

    async def _home(self, request: web.Request) -> web.Response:
        visitor = visitor_of(request)
        first = first_seed(self._runtime.project) if visitor.is_admin else None
        starts = [
            first and f"chat/{quote(first.id)}",
            visitor.has_inbox and "inbox",
            visitor.seeds and f"chat/{quote(min(visitor.seeds))}",
            visitor.is_auditor and "audit",
        ]
        if start := next(filter(None, starts), None):
            raise web.HTTPSeeOther(f"./{start}")
        return await live_page(request, self._runtime, "nothing.html", partial(views.frame, visitor=visitor), seed=None)

    async def _inbox(self, request: web.Request) -> web.StreamResponse:
        page = (await read(_Position, request)).page

        def view(tx: Tx, known: views.Known) -> views.Snapshot:
            return views.inbox(tx, known, visitor_of(request), self._runtime.project, page)

        if wants_stream(request):
            return await self._streams.serve(request, view, root_of(request))
        return await live_page(
            request, self._runtime, "inbox.html", view, seed=None, page=page, per_page=views.PENDING_PER_PAGE
        )

    async def _waiting(self, request: web.Request) -> web.StreamResponse:
        return await self._streams.serve(request, partial(views.frame, visitor=visitor_of(request)), root_of(request))

    async def _press(self, request: web.Request) -> web.Response:
        pressed = await read(_Pressed, request)
        client = ChatClient(self._runtime, Place(INBOX.chat), visitor_of(request).actor)
        answer = await client.press(pressed.value, pressed.text)
        self._streams.refresh()
        if isinstance(answer, Notice):
            return web.json_response({"notice": plain(parse(answer.markdown))})
        return web.json_response({"prompt": asdict(answer)} if isinstance(answer, Prompt) else {})


async def live_page(
    request: web.Request, runtime: Runtime, template: str, view: View, **values: object
) -> web.Response:
    """A page as `view` gives it now. Its stream then keeps it so."""
    snapshot, visitor = await runtime.store.read(view, {}), visitor_of(request)
    seeds = [seed for seed in runtime.project.seeds.values() if visitor.may_chat(seed.id)]
    values |= {"project": runtime.project, "visitor": visitor, "seeds": seeds}
    page = await asyncio.to_thread(draw, template, snapshot=snapshot, root=root_of(request), **values)
    return web.Response(text=page, content_type="text/html")
