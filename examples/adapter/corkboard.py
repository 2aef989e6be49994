"""An adapter for Corkboard, an imaginary chat service with plain text, buttons and a long poll."""

import logging
from dataclasses import asdict
from datetime import datetime
from typing import Any

import aiohttp
from pydantic import BaseModel, SecretStr

from channels.content import Card, Content, File
from channels.contract import Adapter, Host
from channels.events import Click, Command, Event, Message, Notice, Place, Submission, User
from channels.failures import Refused, Unauthorized, Unavailable
from channels.markdown.parse import parse
from channels.markdown.plain import plain
from channels.markdown.split import split
from channels.platforms import AccountSettings, Platform

log = logging.getLogger(__name__)


class Settings(AccountSettings):
    token: SecretStr
    api_url: str


class Part(BaseModel):
    text: str
    buttons: dict[str, str] = {}


class Corkboard(Adapter[Part]):
    def __init__(self, settings: Settings, webhook_url: str | None) -> None:
        self._settings = settings

    async def listen(self, host: Host) -> None:
        await self._call("register", commands=dict(host.commands))
        host.connected()
        while True:
            raw = await self._call("next")  # the same event comes again until it is acknowledged
            try:
                event = _read(raw)
            except (KeyError, TypeError, ValueError) as error:
                log.warning("Skipped an unreadable Corkboard event: %r", error)
                await self._call("ack")
                continue
            response = await host.receive(event)
            if isinstance(response, Notice):
                await self._call("ack", notice=plain(parse(response.markdown)))
            else:
                await self._call("ack", prompt=response and asdict(response))

    def render(self, content: Content) -> list[Part]:
        document = parse(f"(a file: {content.name})") if isinstance(content, File) else content.document()
        parts = [Part(text=plain(piece)) for piece in split(document, 1000, lambda piece: len(plain(piece)))]
        if isinstance(content, Card):
            parts[-1].buttons = {button.label: button.value for button in content.buttons}
        return parts

    async def send(self, place: Place, part: Part, key: str, tried_since: datetime | None = None) -> str:
        return str(await self._call("post", chat=place.peer or place.channel, key=key, **part.model_dump()))

    async def edit(self, place: Place, message: str, part: Part) -> None:
        await self._call("edit", id=message, **part.model_dump())

    async def delete(self, place: Place, message: str) -> None:
        await self._call("delete", id=message)

    async def close(self) -> None:
        """No connection outlives its call."""

    async def _call(self, method: str, **body: object) -> Any:
        url = f"{self._settings.api_url}/{method}"
        headers = {"Authorization": self._settings.token.get_secret_value()}
        patience = aiohttp.ClientTimeout(total=60)  # which also ends a poll that has silently stalled
        try:
            async with aiohttp.request("POST", url, json=body, headers=headers, timeout=patience) as response:
                if response.status == 401:
                    raise Unauthorized("Corkboard refused the token: copy it again from the bot's page")
                if response.status == 429 or response.status >= 500:
                    raise Unavailable(f"Corkboard answered {response.status}")
                if not response.ok:
                    raise Refused(await response.text())
                return await response.json()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"Corkboard cannot be reached ({type(error).__name__})") from None


def _read(raw: dict[str, Any]) -> Event:
    author = User(raw["user"], raw["user"])
    common = raw["id"], Place(raw["chat"], peer=author.id if raw["chat"] == author.id else None), author
    match raw["type"]:
        case "message":
            return Message(*common, raw["text"], datetime.fromisoformat(raw["at"]), mentions_me=raw["to_bot"])
        case "command":
            return Command(*common, raw["name"], raw["text"])
        case "click":
            return Click(*common, raw["value"])
        case "answer":
            return Submission(*common, raw["value"], raw["text"])
    raise ValueError(raw["type"])


PLATFORM = Platform(Settings, Corkboard, id_pattern=r"[a-z0-9]+", id_help="the last word of the chat's address")
