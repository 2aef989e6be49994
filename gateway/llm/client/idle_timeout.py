"""The time-out of a model call."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from gateway.core.clock import Clock, format_duration
from gateway.llm.client.settings import DEFAULT_TIMEOUT

T = TypeVar("T")


class IdleTimeout:
    """How long the model has said nothing, across the attempts at one reply. An answer that streams is never cut."""

    def __init__(self, clock: Clock, timeout: float) -> None:
        self._clock, self._timeout, self._since = clock, timeout, clock.monotonic()

    @property
    def seconds(self) -> float:
        return self._clock.monotonic() - self._since

    async def broken_by(self, answer: Callable[[], Awaitable[T]]) -> T:
        limit = min(self._timeout, max(self._timeout, DEFAULT_TIMEOUT) - self.seconds)
        task, done = asyncio.ensure_future(answer()), asyncio.Event()
        task.add_done_callback(lambda _: done.set())
        try:
            await self._clock.wait(done, limit)
        finally:
            silent = task.cancel()
            if silent:
                await asyncio.wait([task])  # a stream cannot be closed while it is being read
        if silent:
            raise TimeoutError(f"it was silent for {format_duration(round(limit))}. If it is slow, raise its `timeout`")
        result = task.result()
        self._since = self._clock.monotonic()
        return result
