"""Requests to the homeserver, and signing in.

nio's own client is not used. It moves its cursor before events are handled, and it encrypts with a room's key even if
sending that key has failed.
"""

import asyncio
import contextlib
import json
import math
import time
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import quote

import aiohttp
from pydantic import BaseModel, Field
from yarl import URL

from channels.failures import ChannelError, Refused, Unauthorized, Unavailable
from channels.fields import without_none
from channels.matrix import MatrixSettings
from channels.matrix.wire import Json, RoomEvent, room_events
from channels.notes import Notes

PATIENCE = 35  # longer than a sync waits, so it also ends one that has silently stalled
FILE_PATIENCE = 120
PAGE = 100


class Rejected(Refused):
    """A request that the homeserver turned down. `code` is its `errcode`."""

    def __init__(self, answer: Json) -> None:
        self.code, self.answer = str(answer.get("errcode", "")), answer
        super().__init__(f"the homeserver answered {self.code}: {answer.get('error', '')}")


class Session(BaseModel):
    """Who is signed in. An application service's token has no device."""

    user_id: str
    device_id: str = ""
    access_token: str = Field(repr=False)


class Api:
    """One account's connection to its homeserver. A path is given as its segments, from the version on."""

    def __init__(self, settings: MatrixSettings, notes: Notes) -> None:
        self.settings, self._notes = settings, notes
        self._root = settings.homeserver.rstrip("/")
        self._note = f"session {self._root} {settings.user}"
        self._http: aiohttp.ClientSession | None = None
        self._session: Session | None = None
        self._signing_in = asyncio.Lock()
        self._is_visit = False
        self.limited_at = -math.inf
        """When the homeserver last asked us to slow down, by the monotonic clock."""

    async def session(self) -> Session:
        async with self._signing_in:
            self._session = self._session or await self._sign_in()
            return self._session

    async def visit(self) -> Session:
        """Like `session`, but a device that this makes is removed again on closing."""
        self._is_visit = bool(self.settings.password) and not (self._session or await self._notes.recall(self._note))
        return await self.session()

    async def call(self, method: str, *path: str, body: Json | None = None, **query: str | int | None) -> Json:
        answer: Json = await self._json(method, self._url("client", *path).with_query(without_none(query)), json=body)
        return answer

    async def state(self, room: str) -> list[RoomEvent]:
        return list(room_events(await self._json("GET", self._url("client", "v3", "rooms", room, "state"))))

    async def event(self, room: str, id: str) -> RoomEvent | None:
        """None if there is none, or if the bot may not see it."""
        try:
            return next(room_events([await self.call("GET", "v3", "rooms", room, "event", id)]), None)
        except Rejected:
            return None

    def timeline(
        self, room: str, before: str | None = None, after: str | None = None, sender: str | None = None
    ) -> AsyncIterator[RoomEvent]:
        """A room's events between two tokens, newest first."""
        only = json.dumps({"senders": [sender]}) if sender else None
        return self._pages(("v3", "rooms", room, "messages"), "end", {"from": before, "to": after, "filter": only})

    def related(self, room: str, event: str, relation: str) -> AsyncIterator[RoomEvent]:
        """A thread's events, or a message's reactions, newest first."""
        return self._pages(("v1", "rooms", room, "relations", event, relation), "next_batch", {})

    async def upload(self, data: bytes, mime: str) -> str:
        url = self._url("media", "v3", "upload")
        return str((await self._json("POST", url, FILE_PATIENCE, mime=mime, data=data))["content_uri"])

    async def download(self, server: str, id: str, limit: int) -> bytes:
        data = bytearray()
        url = self._url("client", "v1", "media", "download", server, id)
        async with self._signed("GET", url, FILE_PATIENCE) as response:
            async for chunk in response.content.iter_any():
                data += chunk
                if len(data) > limit:
                    raise Refused(f"the file is larger than {limit:,} bytes")
        return bytes(data)

    def credentials(self) -> Json:
        assert self.settings.password
        identifier = {"type": "m.id.user", "user": self.settings.user}
        return {
            "type": "m.login.password",
            "identifier": identifier,
            "password": self.settings.password.get_secret_value(),
        }

    async def close(self) -> None:
        if self._is_visit and self._session:
            with contextlib.suppress(ChannelError):
                await self.call("POST", "v3", "logout", body={})
        if self._http:
            await self._http.close()

    async def _pages(self, path: tuple[str, ...], token: str, query: dict[str, str | None]) -> AsyncIterator[RoomEvent]:
        while True:
            url = self._url("client", *path).with_query(without_none({**query, "dir": "b", "limit": PAGE}))
            page = await self._json("GET", url)
            for event in room_events(page["chunk"]):
                yield event
            if page.get(token) in (None, query.get("from")):
                return
            query["from"] = page[token]

    async def _sign_in(self) -> Session:
        if self.settings.token:
            token = self.settings.token.get_secret_value().strip()
            async with self._request("GET", self._url("client", "v3", "account", "whoami"), token=token) as response:
                return Session.model_validate(await _body(response) | {"access_token": token})
        # The device is kept, since its keys and its transaction ids belong to it.
        stored = await self._notes.recall(self._note)
        return Session.model_validate_json(stored) if stored else await self._log_in(None)

    async def _log_in(self, device: str | None) -> Session:
        body = self.credentials() | without_none({"device_id": device, "initial_device_display_name": "Seedgate"})
        try:
            async with self._request("POST", self._url("client", "v3", "login"), json=body) as response:
                session = Session.model_validate(await _body(response))
        except Rejected as refusal:
            raise Unauthorized(f"{refusal}. Check `user` and `password`, or give a `token` instead") from None
        if not self._is_visit:
            await self._notes.remember({self._note: session.model_dump_json()})
        return session

    async def _renew(self, ended: Session, keeps_device: bool) -> None:
        async with self._signing_in:
            if self._session is ended:
                stored = await self._sign_in()  # another process may have been quicker
                device = ended.device_id if keeps_device else None
                self._session = await self._log_in(device) if stored == ended else stored

    async def _json(self, method: str, url: URL, seconds: float = PATIENCE, **sent: Any) -> Any:
        async with self._signed(method, url, seconds, **sent) as response:
            return await _body(response)

    @contextlib.asynccontextmanager
    async def _signed(
        self, method: str, url: URL, seconds: float, **sent: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        session = await self.session()
        try:
            async with self._request(method, url, seconds, token=session.access_token, **sent) as response:
                yield response
        except _SignedOut as error:
            if self.settings.token:
                raise
            await self._renew(session, error.keeps_device)
            raise Unavailable("the homeserver ended the session, so the bot has signed in again") from None

    @contextlib.asynccontextmanager
    async def _request(
        self, method: str, url: URL, seconds: float = PATIENCE, *, token: str = "", mime: str = "", **sent: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        self._http = self._http or aiohttp.ClientSession()
        headers = without_none({"Authorization": f"Bearer {token}" if token else None, "Content-Type": mime or None})
        timeout = aiohttp.ClientTimeout(total=seconds)
        try:
            async with self._http.request(method, url, headers=headers, timeout=timeout, **sent) as response:
                if not response.ok:
                    raise await self._failure(response)
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"the homeserver cannot be reached ({type(error).__name__})") from None

    async def _failure(self, response: aiohttp.ClientResponse) -> ChannelError:
        if response.status == 413:
            return Refused("that is larger than the homeserver accepts")
        if response.status >= 500:
            return Unavailable(f"the homeserver answered {response.status}")
        answer = await _body(response)
        if response.status == 429:
            self.limited_at = time.monotonic()
            header = response.headers.get("Retry-After", "")
            wait = answer.get("retry_after_ms", 0) / 1000 or (int(header) if header.isdigit() else None)
            return Unavailable("the homeserver's rate limit was reached", wait)
        if answer.get("errcode") in ("M_UNKNOWN_TOKEN", "M_MISSING_TOKEN"):
            return _SignedOut(keeps_device=bool(answer.get("soft_logout")))
        if response.status == 401 and "flows" not in answer:  # with them, it only asks for the password again
            return Unauthorized(f"{Rejected(answer)}. Ask the homeserver's administrator")
        return Rejected(answer)

    def _url(self, *path: str) -> URL:
        segments = "/".join(quote(segment, safe="") for segment in path)
        return URL(f"{URL(self._root)}/_matrix/{segments}", encoded=True)


class _SignedOut(Unauthorized):
    def __init__(self, keeps_device: bool) -> None:
        super().__init__("the homeserver refused the token: get a new one, or give `user` and `password` instead")
        self.keeps_device = keeps_device


async def _body(response: aiohttp.ClientResponse) -> Any:
    try:
        return json.loads(await response.read())
    except ValueError:  # a proxy may answer for a homeserver that is down
        raise Unavailable(f"the answer ({response.status}) is not a homeserver's: check `homeserver`") from None
