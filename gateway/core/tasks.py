"""Work that goes on in the background, and ends with whoever started it."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine

from gateway.core.clock import Clock
from gateway.core.errors import Reported

log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def in_background(work: Coroutine[None, None, None]) -> AsyncIterator[None]:
    task = asyncio.create_task(work)
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


@contextlib.asynccontextmanager
async def repeating(
    clock: Clock, job: Callable[[], Awaitable[None]], period: float, woken_by: asyncio.Event | None = None
) -> AsyncIterator[None]:
    """Runs `job` now and every `period`, whatever went wrong the time before."""
    woken, stopped = woken_by or asyncio.Event(), False

    async def repeat() -> None:
        while True:
            woken.clear()
            try:
                with contextlib.suppress(Reported):
                    await job()
            except Exception:
                log.exception("A routine job failed")
            if stopped:  # an error in the job's clean-up has taken the place of its cancellation
                return
            await clock.wait(woken, period)

    async with in_background(repeat()):
        try:
            yield
        finally:
            stopped = True
