"""How a worker hears of conversations that have work."""

import contextlib
from collections.abc import AsyncIterator
from typing import Protocol

from gateway.running.worker import Worker
from gateway.runtime import Runtime


class Queue(Protocol):
    def wake(self, conversation: str) -> object:
        """This process has just committed a turn there."""

    async def poll(self) -> None:
        """Find what other processes have queued, or left behind."""


@contextlib.asynccontextmanager
async def open_queue(runtime: Runtime, worker: Worker) -> AsyncIterator[Queue]:
    """On leaving, it takes no new work and closes the worker."""
    try:
        yield worker
    finally:
        await worker.close(runtime.project.settings.shutdown_grace)
