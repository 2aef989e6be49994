"""Running code that may block for ever."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


def start_thread(function: Callable[[], T]) -> Future[T]:
    """A call that hangs in it takes no place in a pool, and does not block the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            # asyncio would take the others as meant for itself, and either stop or wait for ever.
            ordinary = isinstance(error, Exception) and not isinstance(error, StopIteration)
            future.set_exception(error if ordinary else RuntimeError(repr(error)))

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future


async def in_own_thread(function: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, for a call that may hang."""
    future = start_thread(function)
    try:
        return await asyncio.wrap_future(future)
    except asyncio.CancelledError:
        future.add_done_callback(_close_unawaited)
        raise


async def without_blocking(function: Callable[[], object]) -> Any:
    """Call a user's function, which may be plain or async. A plain one runs in its own thread."""
    value = function() if inspect.iscoroutinefunction(function) else await in_own_thread(function)
    return await value if inspect.isawaitable(value) else value


def _close_unawaited(future: Future[Any]) -> None:
    if not future.exception() and inspect.iscoroutine(value := future.result()):
        value.close()
