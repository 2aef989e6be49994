"""Keeps open pages up to date, with server-sent events."""

import asyncio
import contextlib
import json
from collections.abc import Callable

from aiohttp import web

from gateway.app.console import templating
from gateway.app.console.access import still_holds
from gateway.app.console.views import Known, Snapshot
from gateway.core.clock import Clock
from gateway.storage.db.database import StoreDown
from gateway.storage.db.store import Store
from gateway.storage.db.transaction import Tx

EVENT_STREAM = "text/event-stream"
WHILE_WORKING = 0.1
CHECK_VISITOR_EVERY = 1.0  # and before anything is sent
KEEP_ALIVE = 20  # proxies drop a connection that is silent for long

View = Callable[[Tx, Known], Snapshot]


def wants_stream(request: web.Request) -> bool:
    return request.headers.get("Accept") == EVENT_STREAM


class Streams:
    """The open server-sent event streams.

    Each stream polls, since any process may make a change, and starts with a whole snapshot, so it misses none.
    """

    def __init__(self, store: Store, poll: float) -> None:
        self._store, self._clock = store, Clock()  # screens go by real time, whatever the gateway's clock says
        self._poll = poll
        self._readers: set[asyncio.Event] = set()
        self._closing = False

    def refresh(self) -> None:
        """Look now: this process has just changed something."""
        for woken in self._readers:
            woken.set()

    async def close(self, _: web.Application) -> None:
        self._closing = True
        self.refresh()

    async def serve(self, request: web.Request, view: View, root: str) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": EVENT_STREAM, "X-Accel-Buffering": "no"})
        await response.prepare(request)
        self._readers.add(woken := asyncio.Event())
        try:
            with contextlib.suppress(ConnectionError, StoreDown):  # the browser connects again
                await self._follow(request, response, view, root, woken)
        finally:
            self._readers.discard(woken)
        return response

    async def _follow(
        self, request: web.Request, response: web.StreamResponse, view: View, root: str, woken: asyncio.Event
    ) -> None:
        known: Known = {}
        shown, sent_at, checked_at = None, 0.0, 0.0
        while request.transport and not self._closing:
            woken.clear()
            snapshot = await self._store.read(view, known)
            known = snapshot.versions
            state = (known, snapshot.pending, snapshot.working)
            is_due = state != shown or self._clock.monotonic() > sent_at + KEEP_ALIVE
            if is_due or self._clock.monotonic() > checked_at + CHECK_VISITOR_EVERY:
                if not await still_holds(request):
                    return
                checked_at = self._clock.monotonic()
            if is_due:
                update = await asyncio.to_thread(templating.update, snapshot, root)
                await response.write(f"data: {json.dumps(update)}\n\n".encode())
                shown, sent_at = state, self._clock.monotonic()
            await self._clock.wait(woken, WHILE_WORKING if snapshot.working else self._poll)
