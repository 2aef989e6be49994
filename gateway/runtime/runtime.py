"""What the parts of a running gateway share."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from channels.contract import Adapter
from gateway.agent.loop.turn import Call
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Overrun
from gateway.llm.client.pool import ModelPool
from gateway.storage.audit.keys import Keys
from gateway.storage.db.store import Store
from gateway.storage.queue.leases import Lease
from gateway.storage.telemetry.health import HealthReporter

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(eq=False)
class Runtime:
    """The services that a gateway's parts share.

    A reload replaces `project`, so read it when it is needed and do not keep it.

    `folder` is where files may be kept. With none, nothing is written to disk.
    `port` is the HTTP port, once this process serves it.
    `overruns` is the calls that could not be stopped, and whose end is not on record yet.
    `stand_in` is set while a scenario runs. Given a tool and its call, it returns what runs in the tool's place.
    """

    project: Project
    store: Store
    keys: Keys
    lease: Lease
    clock: Clock
    secrets: Secrets
    models: ModelPool
    health: HealthReporter
    adapters: Mapping[str, Adapter[Any]]
    folder: Path | None = None
    port: int | None = None
    on_reload: list[Callable[[], object]] = field(default_factory=list)
    overruns: list[Overrun] = field(default_factory=list)
    stand_in: Callable[[Tool, Call], Tool] | None = None
    _resources: dict[object, asyncio.Task[Any]] = field(default_factory=dict)
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    _opened: AsyncExitStack = field(default_factory=AsyncExitStack)

    @property
    def services(self) -> "Services":
        return Services(self)

    async def resource(self, opener: Callable[["Services"], AbstractAsyncContextManager[T]]) -> T:
        """Something costly, opened on first use and kept until `aclose`. If that fails, the next use tries again."""
        opening: asyncio.Task[T] | None = self._resources.get(opener)
        if not opening or (opening.done() and (opening.cancelled() or opening.exception())):
            entering = self._opened.enter_async_context(opener(self.services))
            opening = self._resources[opener] = asyncio.create_task(entering)
        return await asyncio.shield(opening)

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Work that nobody waits for. It is lost in a crash."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)

    async def settle(self) -> None:
        """Wait for all that was spawned."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def aclose(self) -> None:
        tasks = [*self._tasks, *self._resources.values()]
        self._resources.clear()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*(task for task in tasks if not task.done()), return_exceptions=True)
        try:
            await self._opened.aclose()
        finally:
            await self.models.close()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed", exc_info=error)


@dataclass(frozen=True)
class Services:
    """The part of the runtime that features may use. `runtime` itself is for the layers above them."""

    runtime: Runtime

    @property
    def project(self) -> Project:
        return self.runtime.project

    @property
    def store(self) -> Store:
        return self.runtime.store

    @property
    def clock(self) -> Clock:
        return self.runtime.clock

    @property
    def secrets(self) -> Secrets:
        return self.runtime.secrets

    @property
    def keys(self) -> Keys:
        return self.runtime.keys

    @property
    def models(self) -> ModelPool:
        return self.runtime.models

    @property
    def health(self) -> HealthReporter:
        return self.runtime.health

    @property
    def folder(self) -> Path | None:
        return self.runtime.folder

    @property
    def process(self) -> str:
        """The id under which this process holds work."""
        return self.runtime.lease.process

    @property
    def output_secret(self) -> str:
        """The secret that signs a seed's posts."""
        return self.runtime.keys.output_secret

    async def resource(self, opener: Callable[["Services"], AbstractAsyncContextManager[T]]) -> T:
        return await self.runtime.resource(opener)

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        self.runtime.spawn(work)

    def on_reload(self, callback: Callable[[], object]) -> None:
        self.runtime.on_reload.append(callback)

    def replace_project(self, project: Project) -> None:
        self.runtime.project = project

    def adapter(self, account: str) -> Adapter[Any] | None:
        """For looking things up on a platform. Whatever is sent goes through the outbox."""
        return self.runtime.adapters.get(account)

    async def is_public(self, address: Address) -> bool:
        """Whether the platform says that the whole team may read this room."""
        adapter = self.adapter(address.account)
        return adapter is not None and await adapter.is_public(address.chat)
