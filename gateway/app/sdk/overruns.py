"""Calls that still run when a `Gateway` closes. Its program goes on, and their threads with it."""

import asyncio
import logging

from gateway.hitl.approvals.overruns import reassign
from gateway.pipeline.engine import POLL_EVERY
from gateway.pipeline.turns.overruns import collect
from gateway.runtime.factory import open_offline_runtime
from gateway.runtime.runtime import Runtime

log = logging.getLogger(__name__)

_watchers: set[asyncio.Task[None]] = set()


async def keep_watching(closing: Runtime) -> None:
    """Put them under a lease of their own, so that nobody can settle or repeat one. It ends with the event loop."""
    if closing.overruns:
        leased = asyncio.get_running_loop().create_future()
        _watchers.add(watcher := asyncio.create_task(_watch(closing, leased)))
        watcher.add_done_callback(_watchers.discard)
        await asyncio.wait([watcher, leased], return_when=asyncio.FIRST_COMPLETED)


async def _watch(closing: Runtime, leased: asyncio.Future[None]) -> None:
    try:
        async with open_offline_runtime(closing.project, closing.secrets, closing.clock) as own, own.lease.kept():
            await own.store.write(reassign, closing.lease.process, own.lease.process)
            own.overruns += closing.overruns
            leased.set_result(None)
            while own.overruns:
                await own.clock.sleep(POLL_EVERY)
                await collect(own)
    except Exception:
        log.exception("The end of a call that timed out cannot be recorded, so its outcome is unknown")
