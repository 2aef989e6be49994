"""What the parts of a running gateway share."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from channels.contract import Adapter
from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.core.tool.execution import Overrun
from gateway.llm.client.pool import ModelPool
from gateway.storage.audit.keys import Keys
from gateway.storage.db.store import Store
from gateway.storage.queue.leases import Lease

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(eq=False)
class Runtime:
    """The services that a gateway's parts share.

    A reload replaces `project`, so read it when it is needed and do not keep it.

    `folder` is where files may be kept. With none, nothing is written to disk.
    `overruns` is the calls that could not be stopped, and whose end is not on record yet.
    """

    project: Project
    store: Store
    keys: Keys
    lease: Lease
    clock: Clock
    secrets: Secrets
    models: ModelPool
    adapters: Mapping[str, Adapter[Any]]
    folder: Path | None = None
    on_reload: list[Callable[[], object]] = field(default_factory=list)
    overruns: list[Overrun] = field(default_factory=list)
    _parts: dict[object, asyncio.Task[Any]] = field(default_factory=dict)
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    _opened: AsyncExitStack = field(default_factory=AsyncExitStack)

    async def part(self, opener: Callable[["Runtime"], AbstractAsyncContextManager[T]]) -> T:
        """Something costly, opened on first use and kept until `close`. If that fails, the next use tries again."""
        opening: asyncio.Task[T] | None = self._parts.get(opener)
        if not opening or (opening.done() and (opening.cancelled() or opening.exception())):
            opening = self._parts[opener] = asyncio.create_task(self._opened.enter_async_context(opener(self)))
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

    async def close(self) -> None:
        tasks = [*self._tasks, *self._parts.values()]
        self._parts.clear()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*(task for task in tasks if not task.done()), return_exceptions=True)
        await self._opened.aclose()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed", exc_info=error)
