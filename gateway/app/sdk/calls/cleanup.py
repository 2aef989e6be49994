"""litellm logs each call in tasks of its own, one of which never ends. A library call leaves none of them behind."""

import asyncio
import contextlib
import sys
from collections import Counter
from collections.abc import AsyncIterator
from typing import Any

from gateway.llm.client.sdk import litellm

_CALLBACK_LISTS = ("callbacks", "success_callback", "_async_success_callback")
_under_way: Counter[asyncio.AbstractEventLoop] = Counter()


async def load_litellm() -> None:
    """The import takes seconds, which the program's other tasks should not wait for."""
    if not litellm.cache_info().currsize:
        await asyncio.to_thread(litellm)


@contextlib.asynccontextmanager
async def tidily() -> AsyncIterator[None]:
    """A program that has given litellm callbacks of its own wants that logging, and keeps it."""
    if not litellm.cache_info().currsize or any(getattr(litellm(), name, None) for name in _CALLBACK_LISTS):
        yield
        return
    loop = asyncio.get_running_loop()
    _under_way[loop] += 1
    try:
        with _unlogged():
            yield
    finally:
        _under_way[loop] -= 1
        if not _under_way[loop]:
            del _under_way[loop]
            await stop_logging()


# These are not litellm's public names. If a release drops one, its tasks are merely left as they are.


def _internal(module: str, name: str) -> Any:
    return getattr(sys.modules.get(f"litellm.{module}"), name, None)


def _unlogged() -> contextlib.AbstractContextManager[object]:
    mark = _internal("_internal_context", "internal_sub_call")
    return mark() if mark else contextlib.nullcontext()


async def stop_logging() -> None:
    """What is queued is logged first. litellm starts its worker again when it has a use for it."""
    if drain := _internal("responses.streaming_iterator", "drain_logging_tasks"):
        await drain(timeout=1)
    if (worker := _internal("litellm_core_utils.logging_worker", "GLOBAL_LOGGING_WORKER")) and _runs_here(worker):
        await worker.flush()
        await worker.stop()


def _runs_here(worker: object) -> bool:
    task = getattr(worker, "_worker_task", None)
    return task is not None and task.get_loop() is asyncio.get_running_loop()
