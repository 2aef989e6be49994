"""The Bot API, through aiogram."""

from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from functools import cached_property
from typing import TypeVar

from aiogram import Bot, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiogram.exceptions import AiogramError
from aiogram.methods import GetFile, GetMe, Response, TelegramMethod
from aiogram.utils.token import TokenValidationError
from aiohttp import ClientError

from channels.events import Attachment
from channels.failures import Refused, Unauthorized
from channels.telegram.errors import WRONG_TOKEN, translate

ResultT = TypeVar("ResultT")

REQUEST_SECONDS = 30
TRANSFER_SECONDS = 120
LARGEST_DOWNLOAD = 20 << 20


class Client:
    """The Bot API client. Raises only `channels.failures`."""

    def __init__(self, token: str, api_url: str) -> None:
        self._token = token
        self._session = AiohttpSession(api=TelegramAPIServer.from_base(api_url))
        self._me: types.User | None = None
        self._response_types: set[object] = set()

    @cached_property
    def _bot(self) -> Bot:
        return Bot(self._token, self._session)

    async def call(self, method: TelegramMethod[ResultT], timeout: int = REQUEST_SECONDS) -> ResultT:
        # pydantic keeps these only weakly, and would spend 15 ms on building one again after each collection.
        self._response_types.add(Response.__class_getitem__(method.__returning__))
        with self._translating():
            return await self._bot(method, timeout)

    async def me(self) -> types.User:
        self._me = self._me or await self.call(GetMe())
        return self._me

    async def download(self, attachment: Attachment, limit: int) -> bytes:
        limit = min(limit, LARGEST_DOWNLOAD)
        too_large = Refused(f"the file is larger than {limit:,} bytes")
        if (attachment.size or 0) > limit:
            raise too_large
        file = await self.call(GetFile(file_id=attachment.handle))
        if not file.file_path:
            raise Refused("Telegram no longer has the file")
        url = self._session.api.file_url(self._token, file.file_path)
        data = bytearray()
        with self._translating():
            async with aclosing(self._session.stream_content(url, timeout=TRANSFER_SECONDS)) as chunks:
                async for chunk in chunks:
                    data += chunk
                    if len(data) > limit:
                        raise too_large
        return bytes(data)

    async def close(self) -> None:
        await self._session.close()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except TokenValidationError:
            raise Unauthorized(WRONG_TOKEN) from None
        except (AiogramError, ClientError, OSError, UnicodeError) as error:
            # No cause is kept: a traceback would show the address, and with it the token.
            raise translate(error, self._token.partition(":")[2]) from None
