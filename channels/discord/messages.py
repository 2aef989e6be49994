"""Posts, changes and fetches the messages of a channel."""

import json
import re
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta

import aiohttp
from discord.http import Route
from discord.utils import time_snowflake

from channels.content import File
from channels.discord import wire
from channels.discord.errors import THREAD_ARCHIVED, THREAD_EXISTS, UNKNOWN_MESSAGE, RefusedWithCode, translated
from channels.discord.render import Part
from channels.discord.rest import REQUEST_TIMEOUT, Rest
from channels.failures import Refused

PAGE = 100
LONGEST_THREAD_NAME = 100
LARGEST_UPLOAD = 10 * 1024 * 1024
# Discord promises "a few minutes".
NONCE_LIFE = timedelta(minutes=1)


class Messages:
    def __init__(self, rest: Rest, channel: str) -> None:
        self._rest = rest
        self._channel = channel

    async def send(self, part: Part, key: str, tried_since: datetime | None) -> str:
        if tried_since and datetime.now(UTC) - tried_since > NONCE_LIFE:
            earlier = await self._find(part, key, tried_since)
            if earlier:
                return earlier
        payload = part.payload() | {"nonce": key, "enforce_nonce": True}
        if part.reply_to:
            payload["message_reference"] = {"message_id": part.reply_to, "fail_if_not_exists": False}
        body = {"form": _form(payload, part.file)} if part.file else {"json": payload}
        return (await self._rest.fetch(wire.Identified, self._route("POST", "/messages"), **body)).id

    async def edit(self, message: str, part: Part) -> None:
        try:
            await self._rest.call(self._route_to("PATCH", message), json=part.payload())
        except RefusedWithCode as refusal:
            if refusal.code != THREAD_ARCHIVED:
                raise
            await self._rest.call(self._route("PATCH", ""), json={"archived": False})
            await self._rest.call(self._route_to("PATCH", message), json=part.payload())

    async def delete(self, message: str) -> None:
        try:
            await self._rest.call(self._route_to("DELETE", message))
        except RefusedWithCode as refusal:
            if refusal.code != UNKNOWN_MESSAGE:
                raise

    async def start_thread(self, message: str, name: str) -> wire.Channel | None:
        """The thread has the message's id. None if it exists already."""
        path = "/channels/{channel_id}/messages/{id}/threads"
        route = Route("POST", path, channel_id=self._channel, id=message)
        try:
            return await self._rest.fetch(wire.Channel, route, json={"name": name[:LONGEST_THREAD_NAME]})
        except RefusedWithCode as refusal:
            if refusal.code != THREAD_EXISTS:
                raise
            return None

    async def show_typing(self) -> None:
        await self._rest.call(self._route("POST", "/typing"))

    async def since(self, moment: datetime) -> AsyncIterator[wire.Message]:
        """Oldest first, from the start of that moment's millisecond."""
        cursor = max(time_snowflake(moment) - 1, 0)
        while True:
            page = await self._page(after=cursor, limit=PAGE)
            for message in page:
                yield message
            if len(page) < PAGE:
                return
            cursor = int(page[-1].id)

    async def before(self, id: str) -> AsyncIterator[wire.Message]:
        """Newest first."""
        cursor = int(id)
        while True:
            page = await self._page(before=cursor, limit=PAGE)
            for message in reversed(page):
                yield message
            if len(page) < PAGE:
                return
            cursor = int(page[0].id)

    async def get(self, id: str) -> wire.Message | None:
        """Reads a page of one, so that a message that does not exist is no failed request."""
        page = await self._page(after=int(id) - 1, limit=1)
        return next((message for message in page if message.id == id), None)

    async def download(self, message: str, attachment: str, limit: int) -> bytes:
        fresh = await self.get(message)
        file = next((file for file in fresh.files if file.id == attachment), None) if fresh else None
        if not file:
            raise Refused("the file has been deleted")
        with translated():
            return await _read(file, limit)

    async def _find(self, part: Part, key: str, since: datetime) -> str | None:
        """History seldom shows a nonce. Then the bot's first message that looks the same is taken for the attempt."""
        me = (await self._rest.login()).me
        looks = (part.text, [len(part.file.data)] if part.file else [])
        async for message in self.since(since):
            alike = (message.content, [file.size for file in message.attachments]) == looks
            if message.author.id == me and (alike if message.nonce is None else str(message.nonce) == key):
                return message.id
        return None

    async def _page(self, **query: int) -> list[wire.Message]:
        page = await self._rest.fetch(list[wire.Message], self._route("GET", "/messages"), params=query)
        return sorted(page, key=lambda message: int(message.id))

    def _route(self, method: str, path: str) -> Route:
        return Route(method, "/channels/{channel_id}" + path, channel_id=self._channel)

    def _route_to(self, method: str, message: str) -> Route:
        return Route(method, "/channels/{channel_id}/messages/{id}", channel_id=self._channel, id=message)


def _form(payload: dict[str, object], file: File) -> list[dict[str, object]]:
    if len(file.data) > LARGEST_UPLOAD:
        raise Refused(f"{file.name} is larger than the 10 MiB that Discord takes")
    name = re.sub(r'[\x00-\x1f\x7f"\\/]', "_", file.name) or "file"  # the SDK puts it in a header as it is
    return [
        {"name": "payload_json", "value": json.dumps(payload | {"attachments": [{"id": 0, "filename": name}]})},
        {"name": "files[0]", "value": file.data, "filename": name, "content_type": file.mime},
    ]


async def _read(file: wire.Attachment, limit: int) -> bytes:
    """The address is signed, so it is fetched by a session that has no token."""
    too_large = Refused(f"{file.filename} is larger than {limit} bytes")
    if file.size > limit:
        raise too_large
    data = bytearray()
    timeout = aiohttp.ClientTimeout(total=REQUEST_TIMEOUT)
    async with aiohttp.ClientSession(timeout=timeout) as session, session.get(file.url) as response:
        if response.status in (403, 404):
            raise Refused(f"Discord no longer has {file.filename}")
        response.raise_for_status()
        async for chunk in response.content.iter_any():
            data += chunk
            if len(data) > limit:
                raise too_large
    return bytes(data)
