"""The routes of the chat. Each reaches only what is the visitor's own."""

import asyncio
from functools import partial
from typing import Annotated, Self
from urllib.parse import quote

from aiohttp import web
from pydantic import BaseModel, Field, StringConstraints, model_validator

from channels.content import File
from gateway.app.console import views
from gateway.app.console.access import Audience, open_to, visitor_of
from gateway.app.console.auth import UPLOAD_ROUTE, read_body
from gateway.app.console.chat import conversations, uploads
from gateway.app.console.chat_client import THREAD_NAME, ChatClient
from gateway.app.console.live import Streams, wants_stream
from gateway.app.console.pages import live_page
from gateway.app.console.params import read, root_of, seed_of
from gateway.app.console.templating import draw
from gateway.config.project import Seed
from gateway.core.decoding import media_type
from gateway.core.errors import ActionError
from gateway.core.secrets import storable
from gateway.llm.client.settings import LOCAL
from gateway.llm.media.attachments import MOST_FILES, MOST_MEGABYTES
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import ConsoleMessage, ConsoleUpload
from gateway.storage.db.transaction import new_id

LARGEST_FILE = MOST_MEGABYTES * 1_000_000
UPLOAD_WITHIN = 300
LONGEST_FILE_NAME = 255
PICTURES = ("image/png", "image/apng", "image/jpeg", "image/gif", "image/webp")  # browsers show them, and run nothing

_Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9-]{1,64}$")]


class _Said(BaseModel):
    """A posted chat message. A client that sends an `id` can safely try again. `files` are keys of uploads."""

    text: str
    id: _Id = Field(default_factory=new_id)
    files: Annotated[tuple[_Id, ...], Field(max_length=MOST_FILES)] = ()

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.files):
            raise ValueError("a message needs text or a file")
        return self


class _Position(BaseModel):
    first: Annotated[int, Field(ge=0, lt=2**31)] | None = None


class ChatRoutes:
    def __init__(self, runtime: Runtime, streams: Streams) -> None:
        self._runtime, self._store, self._streams = runtime, runtime.store, streams

    def routes(self) -> list[web.AbstractRouteDef]:
        rooms = ("/chat/{seed}", f"/chat/{{seed}}/{{thread:{THREAD_NAME}}}")
        return open_to(
            Audience.SIGNED_IN,
            *(web.get(room, self._chat) for room in rooms),
            *(web.post(room, self._say) for room in rooms),
            *(web.post(f"/stop{room}", self._stop) for room in rooms),
            web.get("/conversations", self._conversations),
            web.post("/attach/{seed}", self._attach, name=UPLOAD_ROUTE),
            web.get("/uploads/{key}", self._upload),
            web.get("/files/{key}", self._file),
        )

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        seed, room = self._room(request)
        first = (await read(_Position, request)).first
        if first is None:
            first = await self._store.read(views.start_of_page, room) or 0
        view = partial(views.chat, visitor=visitor_of(request), room=room, first=first)
        if wants_stream(request):
            return await self._streams.serve(request, view, root_of(request))
        return await live_page(
            request,
            self._runtime,
            "chat/page.html",
            view,
            seed=seed,
            thread=room.thread,
            new_thread=new_id(),
            first=first,
            earlier=await self._store.read(views.start_of_page, room, first),
            small_model=await self._has_small_model(seed),
            most_files=MOST_FILES,
            most_megabytes=MOST_MEGABYTES,
        )

    async def _say(self, request: web.Request) -> web.Response:
        (_, room), said = self._room(request), await read(_Said, request)
        try:
            await room.say(said.id, said.text, said.files)
        except ActionError as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        self._streams.refresh()
        return web.json_response({})

    async def _stop(self, request: web.Request) -> web.Response:
        _, room = self._room(request)
        await room.stop()
        self._streams.refresh()
        return web.json_response({})

    async def _conversations(self, request: web.Request) -> web.Response:
        """A part of a page. Its links start at the console's root, since chats lie at two depths."""
        visitor, search = visitor_of(request), await read(conversations.Search, request)
        seeds = {id: seed for id, seed in self._runtime.project.seeds.items() if visitor.may_chat(id)}
        page = await self._store.read(conversations.find, visitor.actor.id, seeds, search)
        return web.Response(text=draw("chat/conversations.html", page=page), content_type="text/html")

    async def _attach(self, request: web.Request) -> web.Response:
        """The body is the file itself."""
        seed_of(request, self._runtime.project)
        secrets = self._runtime.secrets
        name = secrets.mask(request.query.get("name", ""))[-LONGEST_FILE_NAME:].strip() or "file"
        try:
            data = await read_body(request, LARGEST_FILE, UPLOAD_WITHIN)
        except web.HTTPRequestEntityTooLarge:
            return web.Response(status=413, text=f"{name} is larger than {MOST_MEGABYTES} MB.")
        if not data:
            raise web.HTTPBadRequest(text=f"{name} is empty.")
        data = await asyncio.to_thread(secrets.mask_bytes, data)
        picture = mime if (mime := media_type(data)) in PICTURES else ""
        key = await self._store.write(uploads.add, visitor_of(request).actor.id, name, picture, data)
        return web.json_response({"key": key, "picture": bool(picture)})

    async def _upload(self, request: web.Request) -> web.Response:
        key, person = storable(request.match_info["key"]), visitor_of(request).actor.id
        if not (row := await self._store.read(lambda tx: tx.get(ConsoleUpload, key=key, person=person))):
            raise web.HTTPNotFound(text="There is no such file.")
        return _download(row.name, row.data, row.mime)

    async def _file(self, request: web.Request) -> web.Response:
        """A tool's file. An admin may fetch any, as they may read any turn."""
        key, visitor = storable(request.match_info["key"]), visitor_of(request)
        theirs = {} if visitor.is_admin else {"person": visitor.actor.id}
        row = await self._store.read(lambda tx: tx.get(ConsoleMessage, "", key=key, **theirs))
        if not row or not isinstance(row.content, File):
            raise web.HTTPNotFound(text="There is no such file.")
        return _download(row.content.name, row.content.data)

    def _room(self, request: web.Request) -> tuple[Seed, ChatClient]:
        seed = seed_of(request, self._runtime.project)
        return seed, ChatClient.of(self._runtime, visitor_of(request).actor, seed.id, request.match_info.get("thread"))

    async def _has_small_model(self, seed: Seed) -> bool:
        if settings := seed.settings.model or self._runtime.project.settings.model:
            return settings.name == LOCAL
        return (await self._runtime.models.get(None)).name == f"openai/{LOCAL}"


def _download(name: str, data: bytes, mime: str = "") -> web.Response:
    """Always a download and never a page, whatever its sender says that it is."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
    return web.Response(body=data, content_type=mime or "application/octet-stream", headers=headers)
