"""How a worker hears of conversations that have work."""

import contextlib
from collections.abc import AsyncIterator
from typing import Protocol

from gateway.pipeline.turns.worker import Worker
from gateway.runtime.runtime import Runtime


class Queue(Protocol):
    def wake(self, conversation: str) -> object:
        """This process has just committed a turn there."""

    async def poll(self) -> None:
        """Find what other processes have queued, or left behind."""


@contextlib.asynccontextmanager
async def open_queue(runtime: Runtime, worker: Worker, shared: bool) -> AsyncIterator[Queue]:
    """On leaving, it takes no new work and closes the worker. Only a `shared` one takes jobs from Postgres."""
    url = runtime.store.database.url
    try:
        if url is None or not shared:
            yield worker
        else:
            from gateway.pipeline.turns.postgres_queue import SharedQueue

            queue = SharedQueue(runtime, worker, url)
            async with queue.taking_jobs():
                yield queue
    finally:
        await worker.close(runtime.project.settings.shutdown_grace)
