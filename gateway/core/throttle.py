"""Bounds the threads that compute, which take the interpreter's lock from everything else, and not those that wait."""

import asyncio
import contextlib
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from gateway.core.threads import start_thread

T = TypeVar("T")

MOST_BUSY = 2
WINDOW = 0.03  # seconds between two readings of the threads' CPU clocks
IDLE_SHARE = 0.01  # of a core, for each thread that only waits
MOST_SHARE = 0.5  # and for all of them together


class Throttle:
    """The threads of one function. More than a few may start only while those that run are seen to be waiting."""

    def __init__(self, window: float = WINDOW) -> None:
        self._window = window
        self._threads: set[Future[Any]] = set()
        self._clocks: dict[int, int] = {}
        self._readings: dict[int, float] = {}
        self._read_at, self._room = 0.0, MOST_BUSY
        self._queue = asyncio.Lock()

    async def admit(self) -> None:
        """Returns when there is room. Start the thread before awaiting anything else."""
        if self._is_full():
            async with self._queue:
                while self._is_full():  # noqa: ASYNC110 (nothing announces that a thread has stopped computing)
                    await asyncio.sleep(self._window / 10)

    def start(self, function: Callable[[], T]) -> Future[T]:
        def timed() -> T:
            id = threading.get_native_id()
            if sys.platform == "linux":
                self._clocks[id] = time.pthread_getcpuclockid(threading.get_ident())
            try:
                return function()
            finally:
                self._clocks.pop(id, None)

        self._threads.add(thread := start_thread(timed))
        thread.add_done_callback(self._threads.discard)
        return thread

    def _is_full(self) -> bool:
        return len(self._threads) >= MOST_BUSY and len(self._threads) >= self._measured_room()

    def _measured_room(self) -> int:
        if sys.platform != "linux":  # elsewhere no thread can read another's clock
            return sys.maxsize
        if (elapsed := time.monotonic() - self._read_at) >= self._window:
            before, self._readings = self._readings, {}
            for id, clock in self._clocks.copy().items():
                with contextlib.suppress(OSError):  # it has just ended
                    self._readings[id] = time.clock_gettime(clock)
            used = [seconds - before[id] for id, seconds in self._readings.items() if id in before]
            waiting = sum(used) <= elapsed * min(IDLE_SHARE * len(used), MOST_SHARE)
            self._read_at, self._room = self._read_at + elapsed, MOST_BUSY + 2 * len(used) * waiting
        return self._room
