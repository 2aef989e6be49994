"""The chats and the inbox. A page's own address also streams its changes."""

import asyncio
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from aiohttp import web
from pydantic import BaseModel, Field

from channels.content import File
from channels.events import Notice, Place, Prompt
from channels.markdown.parse import parse
from channels.markdown.plain import plain
from gateway.app.console import views
from gateway.app.console.access import Audience, open_to, visitor_of
from gateway.app.console.chat_client import THREAD_NAME, ChatClient, first_seed
from gateway.app.console.live import EVENT_STREAM, Streams, View
from gateway.app.console.params import read, root_of, seed_of
from gateway.app.console.templating import draw
from gateway.config.project import INBOX, Seed
from gateway.core.secrets import storable
from gateway.llm.client.settings import LOCAL
from gateway.pipeline.inbound import commands
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import ConsoleMessage
from gateway.storage.db.transaction import Tx, new_id


class _Said(BaseModel):
    """A posted chat message. A client that sends an `id` can safely try again."""

    text: Annotated[str, Field(pattern=r"\S")]
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9-]{1,64}$", default_factory=new_id)]


class _Pressed(BaseModel):
    value: str
    text: str | None = None


class _Position(BaseModel):
    page: Annotated[int, Field(ge=1)] = 1
    first: Annotated[int, Field(ge=0, lt=2**31)] | None = None


class Pages:
    def __init__(self, runtime: Runtime, streams: Streams) -> None:
        self._runtime, self._store, self._streams = runtime, runtime.store, streams

    def routes(self) -> list[web.AbstractRouteDef]:
        rooms = ("/chat/{seed}", f"/chat/{{seed}}/{{thread:{THREAD_NAME}}}")
        return [
            *open_to(
                Audience.SIGNED_IN,
                web.get("/", self._home),
                *(web.get(room, self._chat) for room in rooms),
                *(web.post(room, self._say) for room in rooms),
                *(web.post(f"/stop{room}", self._stop) for room in rooms),
                web.get("/waiting", self._waiting),
                web.post("/press", self._press),
                web.get("/files/{key}", self._file),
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
        return await self._page(request, "nothing.html", partial(views.frame, visitor=visitor), seed=None)

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        seed, room = self._room(request)
        first = (await read(_Position, request)).first
        if first is None:
            first = await self._store.read(views.start_of_page, room) or 0
        view = partial(views.chat, visitor=visitor_of(request), room=room, first=first)
        if _wants_stream(request):
            return await self._streams.serve(request, view, root_of(request))
        earlier = await self._store.read(views.start_of_page, room, first)
        about = {"seed": seed, "thread": room.thread, "small_model": await self._has_small_model(seed)}
        return await self._page(request, "chat.html", view, **about, first=first, earlier=earlier)

    async def _inbox(self, request: web.Request) -> web.StreamResponse:
        page = (await read(_Position, request)).page

        def view(tx: Tx, known: views.Known) -> views.Snapshot:
            return views.inbox(tx, known, visitor_of(request), self._runtime.project, page)

        if _wants_stream(request):
            return await self._streams.serve(request, view, root_of(request))
        return await self._page(request, "inbox.html", view, seed=None, page=page, per_page=views.PENDING_PER_PAGE)

    async def _waiting(self, request: web.Request) -> web.StreamResponse:
        return await self._streams.serve(request, partial(views.frame, visitor=visitor_of(request)), root_of(request))

    async def _say(self, request: web.Request) -> web.Response:
        (_, room), said = self._room(request), await read(_Said, request)
        await room.say(said.id, said.text)
        self._streams.refresh()
        return web.json_response({})

    async def _stop(self, request: web.Request) -> web.Response:
        _, room = self._room(request)
        await room.stop()
        self._streams.refresh()
        return web.json_response({})

    async def _press(self, request: web.Request) -> web.Response:
        pressed = await read(_Pressed, request)
        client = ChatClient(self._runtime, Place(INBOX.chat), visitor_of(request).actor)
        answer = await client.press(pressed.value, pressed.text)
        self._streams.refresh()
        if isinstance(answer, Notice):
            return web.json_response({"notice": plain(parse(answer.markdown))})
        return web.json_response({"prompt": asdict(answer)} if isinstance(answer, Prompt) else {})

    async def _file(self, request: web.Request) -> web.Response:
        """Always a download and never a page, whatever a tool says that it is."""
        key, visitor = storable(request.match_info["key"]), visitor_of(request)
        theirs = {} if visitor.is_admin else {"person": visitor.actor.id}
        row = await self._store.read(lambda tx: tx.get(ConsoleMessage, "", key=key, **theirs))
        if not row or not isinstance(row.content, File):
            raise web.HTTPNotFound(text="There is no such file.")
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(row.content.name, safe='')}",
            "Content-Security-Policy": "default-src 'none'; sandbox",
        }
        return web.Response(body=row.content.data, content_type="application/octet-stream", headers=headers)

    async def _page(self, request: web.Request, template: str, view: View, **values: object) -> web.Response:
        snapshot = await self._store.read(view, {})
        visitor = visitor_of(request)
        values["project"] = self._runtime.project
        seeds = [seed for seed in self._runtime.project.seeds.values() if visitor.may_chat(seed.id)]
        values |= {"visitor": visitor, "seeds": seeds, "commands": commands.described(seeds)}
        page = await asyncio.to_thread(draw, template, snapshot=snapshot, root=root_of(request), **values)
        return web.Response(text=page, content_type="text/html")

    def _room(self, request: web.Request) -> tuple[Seed, ChatClient]:
        seed = seed_of(request, self._runtime.project)
        return seed, ChatClient.of(self._runtime, visitor_of(request).actor, seed.id, request.match_info.get("thread"))

    async def _has_small_model(self, seed: Seed) -> bool:
        if settings := seed.settings.model or self._runtime.project.settings.model:
            return settings.name == LOCAL
        return (await self._runtime.models.get(None)).name == f"openai/{LOCAL}"


def _wants_stream(request: web.Request) -> bool:
    return request.headers.get("Accept") == EVENT_STREAM
