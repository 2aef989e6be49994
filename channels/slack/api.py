"""The Web API client, and who the bot is."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from channels.events import Place
from channels.failures import Unauthorized, Unavailable
from channels.slack.bounded_dict import BoundedDict
from channels.slack.budget import Budget
from channels.slack.errors import BOT_TOKEN_FIX, retry_after, translated

Json = dict[str, Any]
PAGE_SIZE = 200


@dataclass(frozen=True, slots=True)
class Identity:
    user: str
    bot: str
    team: str
    url: str
    on_grid: bool = False

    def wrote(self, message: Json) -> bool:
        return message.get("user") == self.user or message.get("bot_id") == self.bot


async def call(request: Awaitable[AsyncSlackResponse]) -> Json:
    with translated():
        try:
            body = (await request).data
        except AttributeError:  # How the SDK fails on a page of plain text with status 200.
            body = b""
    if not isinstance(body, dict):
        raise Unavailable("Slack's answer was not JSON")
    return body


def next_cursor(page: Json) -> str | None:
    return page.get("response_metadata", {}).get("next_cursor") or None


async def pages(
    method: Callable[..., Awaitable[AsyncSlackResponse]], key: str, /, **arguments: object
) -> AsyncIterator[Json]:
    """Everything that a paginated method lists under `key`."""
    cursor = None
    while True:
        page = await call(method(cursor=cursor, limit=PAGE_SIZE, **arguments))
        for item in page[key]:
            yield item
        if not (cursor := next_cursor(page)):
            return


class _Client(AsyncWebClient):
    """The SDK's client, with every call counted in the workspace's budget."""

    def __init__(self, token: str, url: str, budget: Budget) -> None:
        # The SDK's default retry handler repeats a post whose connection dropped, which can double it.
        super().__init__(token, base_url=url, retry_handlers=[])
        self._budget = budget

    async def api_call(self, api_method: str, **arguments: Any) -> AsyncSlackResponse:
        self._budget.spend(api_method)
        try:
            return await super().api_call(api_method, **arguments)
        except SlackApiError as error:
            if seconds := retry_after(error.response.headers):
                self._budget.pause(api_method, seconds)
            raise


class Api:
    def __init__(self, token: str, url: str) -> None:
        self.budget = Budget()
        self._web = _Client(token, url, self.budget)
        if proxy_bypass(urlsplit(url).netloc):  # The SDK reads HTTPS_PROXY, but not NO_PROXY.
            self._web.proxy = None
        self._identity: Identity | None = None
        self._direct_chats: BoundedDict[str, str] = BoundedDict()

    @property
    def session(self) -> aiohttp.ClientSession:
        """Made on first use, inside the event loop. Without one, the SDK would connect anew for each call."""
        if self._web.session is None:
            self._web.session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=self._web.timeout))
        return self._web.session

    @property
    def web(self) -> AsyncWebClient:
        self._web.session = self.session
        return self._web

    async def sign_in(self) -> Identity:
        if not (token := self._web.token or "").isascii() or not token.isprintable():
            raise Unauthorized(f"the bot token has stray characters in it: {BOT_TOKEN_FIX}")
        answer = await call(self.web.auth_test())
        if "bot_id" not in answer:
            raise Unauthorized(f"the token is not a bot's: {BOT_TOKEN_FIX}")
        on_grid = bool(answer.get("enterprise_id"))
        self._identity = Identity(answer["user_id"], answer["bot_id"], answer["team_id"], answer["url"], on_grid)
        return self._identity

    async def identity(self) -> Identity:
        return self._identity or await self.sign_in()

    async def channel_of(self, place: Place) -> str:
        if place.channel or not place.peer:
            return place.channel
        if place.peer not in self._direct_chats:
            opened = await call(self.web.conversations_open(users=place.peer))
            self._direct_chats[place.peer] = opened["channel"]["id"]
        return self._direct_chats[place.peer]

    async def close(self) -> None:
        if session := self._web.session:
            self._web.session = None
            await session.close()
