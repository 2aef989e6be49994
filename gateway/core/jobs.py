"""Calls of a user's function that are followed to their real end, since a thread cannot be cancelled."""

import asyncio
import contextlib
import inspect
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar

from gateway.core.throttle import Throttle

P = ParamSpec("P")
T = TypeVar("T")

MOST_THREADS = 32  # of one job. It gets any more from the event loop's pool

_current: ContextVar["Job | None"] = ContextVar("job", default=None)
_supervisors: set[asyncio.Task[None]] = set()


class CutOff(Exception):
    """The function was cancelled, so it has no result."""


class Job:
    """One call of a plain or async function, with the threads that it waits for. It may outlive its event loop."""

    def __init__(self, function: Callable[[], Any], throttle: Throttle, clean_up: float) -> None:
        self._throttle, self._clean_up, self._cancelled = throttle, clean_up, False
        self._threads: list[Future[Any]] = []
        self._outcome: Future[Any] = Future()
        self._awaited: Any = None
        self._plain = None if inspect.iscoroutinefunction(function) else self.in_thread(function)
        self._task = asyncio.create_task(self._run(function))
        self._task.add_done_callback(self._conclude)

    @property
    def running(self) -> bool:
        return not self._outcome.done() or bool(self.threads)

    @property
    def threads(self) -> list[Future[Any]]:
        """Those that have not ended."""
        return [thread for thread in self._threads if not thread.done()]

    def result(self) -> Any:
        """Returns or raises what the function did, or raises `CutOff`."""
        if self._plain and not self._awaited:
            if inspect.iscoroutine(value := self._plain.result(0)):
                value.close()
                raise CutOff
            return value
        return self._outcome.result(0)

    async def wait(self, seconds: float) -> bool:
        """Returns whether the function has ended."""
        return bool((await asyncio.wait([self._task], timeout=seconds))[0])

    async def abandon(self, at_once: bool) -> None:
        """Cancel what can be. Unless `at_once`, a function that waits for a thread first gets that thread's result."""
        supervisor = asyncio.create_task(self._supervise())
        _supervisors.add(supervisor)
        supervisor.add_done_callback(_supervisors.discard)
        if at_once or not self._awaits_thread():
            self._cancel()
            await self.wait(self._clean_up)

    def in_thread(self, function: Callable[[], T]) -> Future[T]:
        return self.follow(self._throttle.start(function))

    def follow(self, thread: Future[T]) -> Future[T]:
        self._threads = [*self.threads, thread]
        return thread

    async def _run(self, function: Callable[[], Any]) -> None:
        _current.set(self)
        try:
            value = await asyncio.wrap_future(self._plain) if self._plain else function()
            if inspect.isawaitable(value):
                self._awaited = value
                value = await value
            self._outcome.set_result(value)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            loop_closes = isinstance(error, asyncio.CancelledError) and self._task.cancelling()
            if not (self._cancelled or loop_closes):  # an error in its clean-up says nothing about its work
                self._outcome.set_exception(error)

    def _awaits_thread(self) -> bool:
        """A host program's executor tells us of no thread, but a wait in `asyncio.to_thread` shows all the same."""
        step = self._awaited
        while inspect.iscoroutine(step) and step.cr_code is not asyncio.to_thread.__code__:
            step = step.cr_await
        return bool(self.threads) or inspect.iscoroutine(step)

    def _conclude(self, task: asyncio.Task[None]) -> None:
        if not self._outcome.done():
            self._outcome.set_exception((not task.cancelled() and task.exception()) or CutOff())

    def _cancel(self) -> None:
        if not self._cancelled:
            self._cancelled = self._task.cancel()

    async def _supervise(self) -> None:
        try:
            while not await self.wait(self._clean_up):
                if not (self._awaits_thread() or await self.wait(self._clean_up) or self._awaits_thread()):
                    self._cancel()
        except asyncio.CancelledError:
            # The loop is closing, and would wait for ever for a coroutine that ignores its cancellation.
            if inspect.iscoroutine(self._awaited):
                with contextlib.suppress(Exception):
                    self._awaited.close()
            self._cancelled = self._task.cancel()
            raise


class _Executor(ThreadPoolExecutor):
    """An event loop's default executor, which keeps a job's threads out of the pool that all else needs."""

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        work = partial(function, *args, **kwargs)
        if not ((job := _current.get()) and job.running):
            return super().submit(work)
        return job.in_thread(work) if len(job.threads) < MOST_THREADS else job.follow(super().submit(work))


def run_in_own_loop(main: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, in a loop that follows every thread that a job asks it for."""
    with asyncio.Runner() as runner:
        runner.get_loop().set_default_executor(_Executor(thread_name_prefix="asyncio"))
        return runner.run(main)
