"""The gateway websocket: identify, heartbeat, dispatch and resume."""

from __future__ import annotations

import uuid
import zlib
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from aiohttp import web

from ..link import Link
from ..records import Json
from . import objects

if TYPE_CHECKING:
    from .service import Discord

GUILDS, GUILD_MESSAGES, DIRECT_MESSAGES, MESSAGE_CONTENT = 1, 1 << 9, 1 << 12, 1 << 15
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT = 0, 1, 2, 6, 7
INVALID_SESSION, HELLO, HEARTBEAT_ACK = 9, 10, 11


@dataclass(eq=False)
class Session:
    intents: int
    link: Link | None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    sequence: int = 0
    backlog: deque[Json] = field(default_factory=lambda: deque(maxlen=10_000))

    def send(self, event: str, data: Json, *, replayable: bool = True) -> None:
        self.sequence += 1
        frame = {"op": DISPATCH, "t": event, "s": self.sequence, "d": data}
        if replayable:
            self.backlog.append(frame)
        if self.link:
            self.link.send(frame)


def _zlib_stream() -> Callable[[str], bytes]:
    stream = zlib.compressobj(1)
    return lambda text: stream.compress(text.encode()) + stream.flush(zlib.Z_SYNC_FLUSH)


class Gateway:
    def __init__(self, discord: Discord) -> None:
        self.sessions: dict[str, Session] = {}
        self._discord = discord
        self._attached: dict[Link, Session] = {}

    @property
    def links(self) -> list[Link]:
        return list(self._attached)

    async def serve(self, request: web.Request) -> web.StreamResponse:
        link = Link(request, _zlib_stream() if request.query.get("compress") == "zlib-stream" else None)
        hello = {"op": HELLO, "d": {"heartbeat_interval": 41250}, "s": None, "t": None}
        try:
            await link.serve(lambda: link.send(hello), lambda frame: self._receive(link, frame))
        finally:
            session = self._detach(link)
            if session and link.closed_with in (1000, 1001):
                self.sessions.pop(session.id, None)
        return link.socket

    def drop(self, *, resumable: bool) -> None:
        for link in self.links:
            link.drop()
            self._detach(link)
        if not resumable:
            self.sessions.clear()

    def stall(self) -> None:
        for link in self.links:
            link.stall()
            self._detach(link)

    def dispatch(self, event: str, data: Json, intent: int = 0) -> None:
        for session in self.sessions.values():
            if session.intents & intent == intent:
                session.send(event, data)

    def dispatch_message(self, event: str, raw: Json) -> None:
        in_guild, bot_id = "guild_id" in raw, self._discord.bot.id
        involved = (raw["author"], *raw["mentions"])
        readable = not in_guild or any(user["id"] == bot_id for user in involved)
        for session in self.sessions.values():
            if session.intents & (GUILD_MESSAGES if in_guild else DIRECT_MESSAGES):
                hidden = {"content": "", "embeds": [], "attachments": [], "components": []}
                session.send(event, raw if readable or session.intents & MESSAGE_CONTENT else raw | hidden)

    def _attach(self, link: Link, session: Session) -> None:
        session.link, self._attached[link] = link, session
        self._discord.link_changed.fire()

    def _detach(self, link: Link) -> Session | None:
        if session := self._attached.pop(link, None):
            session.link = None
            self._discord.link_changed.fire()
        return session

    def _reject(self, link: Link, code: int, reason: str) -> None:
        self._discord.violate("gateway", f"{code} {reason}")
        link.close(code)

    def _receive(self, link: Link, frame: Json) -> None:
        op, data, session = frame["op"], frame["d"], self._attached.get(link)
        if op == HEARTBEAT:
            link.send({"op": HEARTBEAT_ACK, "d": None, "s": None, "t": None})
        elif op in (IDENTIFY, RESUME):
            if session:
                self._reject(link, 4005, "Already authenticated")
            elif data["token"].removeprefix("Bot ") != self._discord.token:
                self._reject(link, 4004, "Authentication failed")
            elif data.get("intents", 0) & MESSAGE_CONTENT and self._discord.application.get("flags") == 0:
                self._reject(link, 4014, "Disallowed intent(s)")
            else:
                (self._identify if op == IDENTIFY else self._resume)(link, data)
        elif not session:
            self._reject(link, 4003, "Not authenticated")

    def _identify(self, link: Link, data: Json) -> None:
        discord, session = self._discord, Session(data["intents"], link)
        self.sessions = {old.id: old for old in self.sessions.values() if old.link} | {session.id: session}
        ready = {
            "v": 10,
            "user": objects.user(discord.bot),
            "guilds": [{"id": discord.guild_id, "unavailable": True}],
            "session_id": session.id,
            "resume_gateway_url": discord.gateway_url,
            "application": {"id": discord.bot.id, "flags": 0},
        }
        session.send("READY", ready, replayable=False)
        if session.intents & GUILDS:
            session.send("GUILD_CREATE", objects.guild(discord))
        self._attach(link, session)

    def _resume(self, link: Link, data: Json) -> None:
        session, seen = self.sessions.get(data["session_id"]), data["seq"] or 0
        if not session or session.sequence - seen > (session.backlog.maxlen or 0):
            link.send({"op": INVALID_SESSION, "d": False, "s": None, "t": None})
            return
        if session.link:
            session.link.drop()
            self._detach(session.link)
        for frame in session.backlog:
            if frame["s"] > seen:
                link.send(frame)
        self._attach(link, session)
        session.send("RESUMED", {}, replayable=False)
