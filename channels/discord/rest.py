"""One account's REST client: discord.py's, with its rate limit buckets, at the account's own address."""

import asyncio
import json
import logging
import re
from dataclasses import dataclass
from typing import Any, TypeVar

from discord.http import HTTPClient, Route
from pydantic import TypeAdapter

from channels.discord import DiscordSettings, wire
from channels.discord.errors import WRONG_TOKEN, translated
from channels.failures import Unauthorized

T = TypeVar("T")

LONGEST_RATE_LIMIT_WAIT = 5.0
REQUEST_TIMEOUT = 60.0

_INTERACTION_TOKEN = re.compile(r"(/(?:interactions|webhooks)/\d+/)[^/\s]+")


def _hide_interaction_tokens(record: logging.LogRecord) -> bool:
    record.msg, record.args = _INTERACTION_TOKEN.sub(r"\1…", record.getMessage()), ()
    return True


# The SDK logs the address of a request that it retries.
logging.getLogger("discord.http").addFilter(_hide_interaction_tokens)


class _Http(HTTPClient):
    """discord.py's HTTP client, at an account's own address.

    The SDK's base address is one for the whole process, so it is left alone and each request is redirected.
    """

    def __init__(self, api_url: str) -> None:
        super().__init__(asyncio.get_running_loop())
        self._api_url = api_url.rstrip("/")
        self.max_ratelimit_timeout = LONGEST_RATE_LIMIT_WAIT  # the constructor accepts nothing under 30 s

    async def request(self, route: Route, **options: Any) -> Any:
        route.url = self._api_url + route.url.removeprefix(Route.BASE)
        async with asyncio.timeout(REQUEST_TIMEOUT):
            try:
                return await super().request(route, **options)
            except json.JSONDecodeError as error:
                return json.loads(error.doc)  # the SDK prefers orjson, which refuses a lone surrogate
            except asyncio.CancelledError:
                # Cancelled while it waits out a global limit, the SDK would hold back all later requests for good.
                self._global_over.set()
                raise


@dataclass(frozen=True, slots=True)
class Login:
    http: HTTPClient
    me: str


class Rest:
    """An account's REST client. Logs in on first use, and raises only `channels.failures`."""

    def __init__(self, settings: DiscordSettings) -> None:
        self._settings = settings
        self._login: Login | None = None
        self._logging_in = asyncio.Lock()

    async def login(self) -> Login:
        async with self._logging_in:
            self._login = self._login or await self._log_in()
            return self._login

    async def call(self, route: Route, **options: Any) -> object:
        login = await self.login()
        with translated():
            return await login.http.request(route, **options)

    async def fetch(self, shape: type[T], route: Route, **options: Any) -> T:
        answer = await self.call(route, **options)
        with translated():
            return TypeAdapter(shape).validate_python(answer)

    async def close(self) -> None:
        login, self._login = self._login, None
        if login:
            await login.http.close()

    async def _log_in(self) -> Login:
        token = self._settings.token.get_secret_value().strip().removeprefix("Bot ")
        if not re.fullmatch(r"[!-~]+", token):
            raise Unauthorized(WRONG_TOKEN)
        http = _Http(self._settings.api_url)
        try:
            with translated():
                return Login(http, wire.User.model_validate(await http.static_login(token)).id)
        except BaseException:
            await http.close()
            raise
