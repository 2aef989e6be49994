"""A user's side of each interface. They all take the same few steps, so that one workload runs on any of them."""

import asyncio
import contextlib
import fcntl
import html
import json
import os
import re
import struct
import termios
import time
from abc import ABC, abstractmethod
from typing import Any

import aiohttp
from sqlalchemy import insert

import seedgate
from benchmarks.histories import ANSWERED, ASKED
from benchmarks.sites import PATIENCE, Site, asker, direct_chat, reviewer_chat, say
from gateway.storage.db.tables import Conversation, TurnRow
from gateway.storage.db.transaction import Tx, new_id, table_of
from tests.fakes import File, Message, Platform
from tests.fakes.waiting import Signal
from tests.synapse.people import Matrix

SEED = "telegram"  # of the interfaces that are no platform
CONSOLE_TOKEN, API_KEY = "console-0123456789abcdef", "benchmark-0123456789abcdef"


class Unsupported(Exception):
    """The interface does not have this feature."""


class Client(ABC):
    long_message = 100_000
    is_chat = True

    def __init__(self, site: Site, name: str) -> None:
        self.site, self.name, self.stack = site, name, contextlib.AsyncExitStack()

    @abstractmethod
    async def begin(self) -> None:
        """Start a new conversation."""

    @abstractmethod
    async def say(self, text: str) -> None: ...

    @abstractmethod
    async def see(self, pattern: str) -> str:
        """Wait until the user is shown a match, and return it."""

    @abstractmethod
    async def approve(self, tag: str) -> float:
        """Wait for the request that has `tag` in it, approve that, and return when."""

    async def choose(self, option: str) -> float:
        """Wait for a question, answer it, and return when."""
        raise Unsupported

    async def attach(self, text: str, file: File) -> None:
        raise Unsupported

    async def lengthen(self, turns: int) -> None:
        """Give the conversation, which has just had its first turn, that many more."""
        with self.site.store() as store:
            store.write_now(_copy_latest_turn, turns)


class PlatformClient(Client):
    """Each conversation is a new person's direct chat, so that no chat is paced for an earlier one."""

    def __init__(self, site: Site, platform: Platform) -> None:
        super().__init__(site, platform.name.title())
        self.platform = platform
        self.long_message = {"telegram": 3_000, "discord": 4_000}.get(platform.name, 40_000)

    async def begin(self) -> None:
        platform: object = self.platform
        if isinstance(platform, Matrix):
            self.chat = await platform.open_dm(f"user{new_id(8)}", encrypted=True)
            await platform.joined(self.chat)
        else:
            self.chat = direct_chat(self.platform, f"user{new_id(8)}")

    async def say(self, text: str) -> None:
        await say(self.chat, text)

    async def attach(self, text: str, file: File) -> None:
        await self.chat.say(asker(self.chat), text, attachment=file)

    async def see(self, pattern: str) -> str:
        def found(message: Message) -> list[str]:
            return re.findall(pattern, message.text) or re.findall(pattern, str(message.raw))

        return found(await self.chat.expect(found, PATIENCE))[0]

    async def approve(self, tag: str) -> float:
        return await _click_card(self.platform, tag)

    async def choose(self, option: str) -> float:
        question = await self.chat.expect(lambda message: message.buttons, PATIENCE)
        chosen_at = await after_a_glance()
        await question.click(asker(self.chat), option, wait=False)
        return chosen_at


class ScreenClient(Client):
    """One whose output is a stream of text."""

    def __init__(self, site: Site, name: str) -> None:
        super().__init__(site, name)
        self._unread, self._changed = "", Signal()

    def _show(self, text: str) -> None:
        self._unread += text
        self._changed.fire()

    async def see(self, pattern: str) -> str:
        if not (found := await self._changed.until(lambda: re.search(pattern, self._unread), PATIENCE)):
            raise RuntimeError(f"{self.name} did not show {pattern}, but: {self._unread[-500:]!r}")
        self._unread = self._unread[found.end() :]
        return found[found.lastindex or 0]


class ConsoleClient(ScreenClient):
    """It does what the chat page's script does, and draws nothing."""

    def __init__(self, site: Site, http: aiohttp.ClientSession) -> None:
        super().__init__(site, "Console")
        self._http, self._headers = http, {"Authorization": f"Bearer {CONSOLE_TOKEN}"}

    async def begin(self) -> None:
        await self.stack.aclose()
        self._path, headers = f"/chat/{SEED}/{new_id()}", self._headers | {"Accept": "text/event-stream"}
        stream = await self.stack.enter_async_context(self._http.get(self._path, headers=headers))
        self.stack.callback(asyncio.create_task(self._follow(stream)).cancel)

    async def _follow(self, stream: aiohttp.ClientResponse) -> None:
        async for chunk in stream.content.iter_any():
            self._show(chunk.decode())

    async def _post(self, path: str, **how: Any) -> Any:
        async with self._http.post(path, headers=self._headers, **how) as response:
            return await response.json()

    async def say(self, text: str) -> None:
        await self._post(self._path, json={"text": text})

    async def attach(self, text: str, file: File) -> None:
        upload = await self._post(f"/attach/{SEED}", params={"name": file.name}, data=file.data)
        await self._post(self._path, json={"text": text, "files": [upload["key"]]})

    async def approve(self, tag: str) -> float:
        return await self.choose("Approve")

    async def choose(self, option: str) -> float:
        value = await self.see(rf'data-press=\\"([^"]+)\\"[^<]*?>{option}')
        chosen_at = await after_a_glance()
        await self._post("/press", json={"value": html.unescape(value)})
        return chosen_at


class TerminalClient(ScreenClient):
    """`seedgate chat` on a pseudo-terminal, beside the gateway."""

    def __init__(self, site: Site) -> None:
        super().__init__(site, "Terminal")
        self._terminal: int | None = None

    async def begin(self) -> None:
        if self._terminal is None:
            await self._open()
        await self.say("/new")
        await self.see("Starting afresh|nothing to forget")

    async def _open(self) -> None:
        self._terminal, its_end = ours, _ = os.openpty()
        fcntl.ioctl(its_end, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
        self.stack.callback(os.close, ours)
        self.stack.callback(os.close, its_end)
        process = await self.site.spawn("seedgate", "chat", f"{SEED}/{new_id()}", terminal=its_end)
        self.stack.push_async_callback(process.kill)
        loop = asyncio.get_running_loop()
        loop.add_reader(ours, lambda: self._show(os.read(ours, 1 << 16).decode(errors="replace")))
        self.stack.callback(loop.remove_reader, ours)
        await self.see("›")

    async def say(self, text: str) -> None:
        assert self._terminal
        await asyncio.to_thread(os.write, self._terminal, f"\x1b[200~{text}\x1b[201~\r".encode())  # as a paste

    async def approve(self, tag: str) -> float:
        return await self.choose("/approve")

    async def choose(self, option: str) -> float:
        await self.see(option)
        chosen_at = await after_a_glance()
        await self.say(option)
        return chosen_at


class ProgramClient(ScreenClient):
    is_chat = False

    async def begin(self) -> None:
        self._session = new_id()


class LibraryClient(ProgramClient):
    """A `Gateway` in the benchmark's own process, beside the running one."""

    def __init__(self, site: Site) -> None:
        super().__init__(site, "Library")
        self._gateway: seedgate.Gateway | None = None

    async def begin(self) -> None:
        await super().begin()
        if not self._gateway:
            gateway = seedgate.Gateway.from_file(self.site.folder / "gateway.yaml")
            self._gateway = await self.stack.enter_async_context(gateway)

    async def say(self, text: str) -> None:
        assert self._gateway
        self._show((await self._gateway.process(SEED, text, user="ana", session=self._session)).text)

    async def approve(self, tag: str) -> float:
        assert self._gateway
        (request,) = await self._gateway.approvals()
        approved_at = await after_a_glance()
        answer = await self._gateway.approve(request)
        self._show(answer.text if answer else "")
        return approved_at


class ApiClient(ProgramClient):
    def __init__(self, site: Site, http: aiohttp.ClientSession, stream: bool) -> None:
        super().__init__(site, "HTTP, streamed" if stream else "HTTP")
        self._http, self._stream, self._headers = http, stream, {"Authorization": f"Bearer {API_KEY}"}

    async def begin(self) -> None:
        self._history: list[dict[str, str]] = []

    async def lengthen(self, turns: int) -> None:
        self._history = [ASKED, ANSWERED] * turns

    async def say(self, text: str) -> None:
        body = {"model": SEED, "stream": self._stream, "messages": [*self._history, {"role": "user", "content": text}]}
        async with self._http.post("/v1/chat/completions", json=body, headers=self._headers) as response:
            self._response = await response.text()
        if self._stream:
            chunks = map(json.loads, re.findall(r"^data: (\{.*)$", self._response, re.MULTILINE))
            self._show("".join(chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks))
        else:
            self._show(json.loads(self._response)["choices"][0]["message"]["content"])

    async def approve(self, tag: str) -> float:
        (turn,) = re.findall(r'"turn": ?"(\w+)"', self._response)
        approved_at, standing = await _click_card(self.site.platforms[0], tag), {"status": "waiting"}
        while standing["status"] in ("waiting", "running"):
            await asyncio.sleep(0.02)
            async with self._http.get(f"/v1/turns/{turn}", headers=self._headers) as response:
                standing = await response.json()
        self._show(standing["text"])
        return approved_at


async def after_a_glance() -> float:
    """Let what follows the last step finish, as it would while a person reads. Returns the time."""
    await asyncio.sleep(0.1)
    return time.monotonic()


async def _click_card(platform: Platform, tag: str) -> float:
    card = await reviewer_chat(platform).expect(lambda message: message.buttons and tag in message.text, PATIENCE)
    clicked_at = await after_a_glance()
    await card.click(platform.user("reviewer"), "Approve", wait=False)
    return clicked_at


def _copy_latest_turn(tx: Tx, copies: int) -> None:
    turns = table_of(TurnRow)
    row = dict(tx.connection.execute(turns.select().order_by(turns.c.created_at.desc()).limit(1)).mappings().one())
    last = row["position"] + copies
    rows = [row | {"id": new_id(), "position": position} for position in range(row["position"] + 1, last + 1)]
    tx.connection.execute(insert(turns), rows)
    tx.update(Conversation, {"id": row["conversation"]}, counter=last)
