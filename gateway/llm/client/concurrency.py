"""Spreads the work of many model calls over the event loop's passes, so that a click does not wait for a hundred."""

import asyncio
import contextlib
from collections.abc import Iterator

CALLS_AT_ONCE, CHUNKS_AT_ONCE = 6, 4


class ConcurrencyLimiter:
    """Those of one model. litellm computes for milliseconds on each call, and for less on each chunk."""

    def __init__(self) -> None:
        self._calls, self._chunks = asyncio.Semaphore(CALLS_AT_ONCE), asyncio.Semaphore(CHUNKS_AT_ONCE)
        self._under_way = 0

    @contextlib.contextmanager
    def counted(self) -> Iterator[None]:
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1

    async def before_call(self) -> None:
        """litellm prepares a call in the loop's thread pool. A backlog there would come back all in one pass."""
        if self._under_way > 1:
            async with self._calls:
                await asyncio.to_thread(lambda: None)

    async def before_chunk(self) -> None:
        async with self._chunks:
            await asyncio.sleep(0)
