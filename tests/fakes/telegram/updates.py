"""The update queue behind getUpdates."""

import asyncio
import itertools
from collections import deque
from collections.abc import Callable

from aiohttp import web

from ..records import Json
from ..server import cut
from ..waiting import Signal
from .errors import refuse


class Updates:
    def __init__(self, link_changed: Signal) -> None:
        self.pending: deque[tuple[Json, Callable[[], None] | None]] = deque()
        self.allowed: list[str] = []
        self.poller: web.Request | None = None
        self._stalled: set[int] = set()
        self._ids = itertools.count(500_000_001)
        self._changed = link_changed

    def push(self, kind: str, payload: Json, confirmed: Callable[[], None] | None = None) -> None:
        if not self.allowed or kind in self.allowed:
            self.pending.append(({"update_id": next(self._ids), kind: payload}, confirmed))
            self._changed.fire()

    async def poll(self, request: web.Request, offset: int, limit: int, timeout: float) -> list[Json]:
        while self.pending and self.pending[0][0]["update_id"] < offset:
            if confirmed := self.pending.popleft()[1]:
                confirmed()
        self._hand_to(request)
        try:
            await self._changed.until(lambda: self.pending or self.poller is not request, timeout)
            if id(request) in self._stalled:
                await asyncio.Future()
            if self.poller is not request:
                raise refuse(409, "Conflict: terminated by other getUpdates request")
            return [update for update, _ in itertools.islice(self.pending, limit)]
        finally:
            self._stalled.discard(id(request))
            if self.poller is request:
                self._hand_to(None)

    def stall(self) -> None:
        if self.poller is not None:
            self._stalled.add(id(self.poller))
            self._hand_to(None)

    def drop(self) -> None:
        if self.poller is not None:
            cut(self.poller)
            self.stall()

    def _hand_to(self, request: web.Request | None) -> None:
        self.poller = request
        self._changed.fire()
