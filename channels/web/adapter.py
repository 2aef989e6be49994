"""Posts to a message store."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from pydantic import BaseModel

from channels.content import Content, Reply
from channels.contract import Adapter, Host
from channels.events import Attachment, Place
from channels.failures import Refused


class MessageStore(Protocol):
    """A store of messages, each under its key. It raises only `channels.failures`."""

    async def add(self, place: Place, key: str, content: Content) -> None:
        """A key that is there already changes nothing."""

    async def replace(self, key: str, content: Content | None) -> None:
        """None takes the message down."""

    async def upload(self, key: str) -> bytes:
        """A file that someone has attached."""


class Part(BaseModel):
    """A message for the console.

    The message store keeps content as it is, so that a browser and a terminal can each draw it their own way.
    """

    content: Content


class WebAdapter(Adapter[Part]):
    def __init__(self, messages: MessageStore) -> None:
        self._messages = messages

    async def listen(self, host: Host) -> None:
        """There is no connection to hold: whichever process serves a request hands on its event."""
        host.connected()
        await asyncio.Event().wait()

    def render(self, content: Content) -> Sequence[Part]:
        empty = isinstance(content, Reply) and not (content.markdown.strip() or content.activity)
        return () if empty else (Part(content=content),)

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None = None) -> str:
        await self._messages.add(place, key, part.content)
        return key

    async def edit(self, place: Place, message: str, part: Part) -> None:
        await self._messages.replace(message, part.content)

    async def delete(self, place: Place, message: str) -> None:
        await self._messages.replace(message, None)

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        if (attachment.size or 0) > limit:
            raise Refused("the file is too large")
        return await self._messages.upload(attachment.handle)

    async def close(self) -> None:
        """The message store belongs to whoever made it."""
