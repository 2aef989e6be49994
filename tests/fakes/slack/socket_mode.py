"""Socket Mode: envelopes, acknowledgements and retries."""

from __future__ import annotations

import asyncio
import itertools
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aiohttp import web

from ..link import Link
from ..records import Json

if TYPE_CHECKING:
    from .service import Slack

RETRY_DELAYS = (0, 60, 300)


@dataclass(eq=False)
class Envelope:
    kind: str
    payload: Json
    on_ack: Callable[[Json], None] | None = None
    attempt: int = 0
    id: str = ""
    link: Link | None = None
    timer: asyncio.TimerHandle | None = None


class SocketMode:
    def __init__(self, slack: Slack) -> None:
        self.links: list[Link] = []
        self.tickets: set[str] = set()
        self._slack = slack
        self._in_flight: dict[str, Envelope] = {}
        self._unacked: dict[Envelope, None] = {}
        self._retiring: list[Link] = []
        self._turn = itertools.count()

    async def serve(self, request: web.Request) -> web.StreamResponse:
        ticket = request.query.get("ticket", "")
        if ticket not in self.tickets:
            self._slack.violate("socket", "the websocket address is unknown or was already used")
            return web.Response(status=401)
        self.tickets.remove(ticket)
        link = Link(request)
        try:
            await link.serve(lambda: self._greet(link), self._receive)
        finally:
            self._forget(link)
        return link.socket

    def drop(self) -> None:
        for link in list(self.links):
            link.drop()
            self._forget(link)

    def refresh(self) -> None:
        """The old connections serve until a new one is up."""
        self._retiring = list(self.links)
        for link in self.links:
            link.send({"type": "disconnect", "reason": "refresh_requested"})

    def stall(self) -> None:
        for link in list(self.links):
            link.stall()
            self._forget(link)

    def deliver(self, envelope: Envelope) -> None:
        """Send to one open connection. Only events are kept for later when there is none."""
        retried = envelope.kind == "events_api"
        if envelope.timer:
            envelope.timer.cancel()
        self._in_flight.pop(envelope.id, None)
        if retried:
            self._unacked[envelope] = None
        if not self.links:
            envelope.link = None
            return
        envelope.id, envelope.link = str(uuid.uuid4()), self.links[next(self._turn) % len(self.links)]
        frame = {"envelope_id": envelope.id, "type": envelope.kind, "payload": envelope.payload}
        extra: Json = {"accepts_response_payload": not retried}
        if retried:
            extra |= {
                "retry_attempt": envelope.attempt,
                "retry_reason": "timeout" if envelope.attempt else "",
            }
        self._in_flight[envelope.id] = envelope
        envelope.link.send(frame | extra)
        envelope.timer = asyncio.get_running_loop().call_later(self._slack.ack_deadline, self._expire, envelope)

    def _greet(self, link: Link) -> None:
        self.links = [old for old in self.links if old not in self._retiring] + [link]
        info = {"app_id": self._slack.app_id}
        link.send({"type": "hello", "num_connections": len(self.links), "connection_info": info})
        for envelope in list(self._unacked):
            if not (envelope.link and envelope.link.open):
                self._retry(envelope)
        self._slack.link_changed.fire()

    def _forget(self, link: Link) -> None:
        if link in self.links:
            self.links.remove(link)
            self._slack.link_changed.fire()

    def _receive(self, frame: Json) -> None:
        if envelope := self._in_flight.pop(frame.get("envelope_id", ""), None):
            self._unacked.pop(envelope, None)
            if envelope.timer:
                envelope.timer.cancel()
            if envelope.on_ack:
                envelope.on_ack(frame.get("payload") or {})

    def _retry(self, envelope: Envelope) -> None:
        envelope.attempt += 1
        self.deliver(envelope)

    def _expire(self, envelope: Envelope) -> None:
        self._in_flight.pop(envelope.id, None)
        if envelope.kind != "events_api":
            return
        if envelope.link and envelope.link.open:
            event = envelope.payload["event"]
            self._slack.violate(f"event {event['type']}", "not acknowledged in time", event)
        if envelope.attempt < len(RETRY_DELAYS):
            loop = asyncio.get_running_loop()
            envelope.timer = loop.call_later(RETRY_DELAYS[envelope.attempt], self._retry, envelope)
        else:
            del self._unacked[envelope]
