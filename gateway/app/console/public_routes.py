"""The routes that need no token: health checks, metrics, and deliveries that their sender has signed."""

import asyncio
import contextlib
from functools import partial

from aiohttp import web

from gateway.app.console import webhooks
from gateway.app.console.access import Audience, open_to
from gateway.app.service import HEALTH_PATIENCE, Service
from gateway.ops.health.state import Health
from gateway.ops.health.survey import survey
from gateway.storage.db.database import StoreDown
from gateway.storage.queue.backlog import queue_lengths
from gateway.storage.telemetry.metrics import metrics


class PublicRoutes:
    def __init__(self, service: Service) -> None:
        self._service = service

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            *open_to(
                Audience.PROGRAMS,
                web.get("/healthz", self._health),
                web.get("/readyz", self._readiness),
                web.post("/platforms/{account}", self._delivery),
                web.post("/hooks/{seed}/{name}", partial(webhooks.receive, self._service.runtime)),
            ),
            *open_to(Audience.MONITORS, web.get("/metrics", self._metrics)),
        ]

    async def _health(self, _: web.Request) -> web.Response:
        return web.Response(text="ok\n")

    async def _readiness(self, _: web.Request) -> web.Response:
        if await self._service.is_ready():
            return web.Response(text="ready\n")
        return web.Response(status=503, text="not ready: `seedgate status` says why\n")

    async def _metrics(self, _: web.Request) -> web.Response:
        runtime = self._service.runtime
        queues: dict[str, int] = {}
        states: list[Health] = []
        with contextlib.suppress(StoreDown, TimeoutError):
            reading = runtime.store.read(lambda tx: (queue_lengths(tx), survey(tx, runtime.project)))
            queues, states = await asyncio.wait_for(reading, HEALTH_PATIENCE)
        health = [(each.kind, "" if each.person else each.name, each.level) for each in states]
        text = metrics().exposition(await self._service.is_ready(), queues, health)
        return web.Response(body=text, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    async def _delivery(self, request: web.Request) -> web.Response:
        account = request.match_info["account"]
        if not (adapter := self._service.runtime.adapters.get(account)):
            raise web.HTTPNotFound
        if not (connection := self._service.supervisor.connections.get(account)):
            raise web.HTTPServiceUnavailable(text="Another process holds this account.")
        headers = {name.lower(): value for name, value in request.headers.items()}
        answer = await adapter.webhook(connection, headers, await request.read())
        return web.Response(status=answer.status, text=answer.body, content_type=answer.content_type)
