"""Indexing that goes on in the background, and how its progress is shown."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from gateway.core.errors import Reported
from gateway.runtime.runtime import Services

log = logging.getLogger(__name__)


class BackgroundJob:
    """A background indexing job.

    Turns wait for it only in its first `patience` seconds, and after that go on with what is there.
    """

    def __init__(self, services: Services, patience: float) -> None:
        self._services, self._patience = services, patience
        self._wait_until = 0.0
        self._idle = asyncio.Event()
        self._idle.set()

    @property
    def is_idle(self) -> bool:
        return self._idle.is_set()

    def start(self, work: Callable[[], Awaitable[None]]) -> None:
        """Only when it is idle."""
        self._idle.clear()
        self._wait_until = asyncio.get_running_loop().time() + self._patience
        self._services.spawn(self._run(work))

    async def wait(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(self._wait_until):
                await self._idle.wait()

    async def _run(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            with contextlib.suppress(Reported):
                await work()
        finally:
            self._idle.set()


@contextlib.contextmanager
def progress(title: str, total: int, worth_showing: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount that is done."""
    if total < worth_showing:
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    log.info("%s: %s to do.", title, f"{total:,}")
    hidden = not sys.stderr.isatty()
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, disable=hidden)
    with contextlib.nullcontext() if hidden else bar:
        yield partial(bar.advance, bar.add_task(escape(title), total=total))
    log.info("%s: done.", title)
