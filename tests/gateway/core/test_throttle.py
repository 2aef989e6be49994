import asyncio
import sys
import threading

import pytest

from gateway.core import throttle
from gateway.core.throttle import MOST_BUSY, Throttle


async def test_threads_that_wait_all_run_at_once():
    limit, everyone = Throttle(), threading.Barrier(40, timeout=30)
    threads = []
    for _ in range(everyone.parties):
        await limit.admit()
        threads.append(asyncio.wrap_future(limit.start(everyone.wait)))
    assert sorted(await asyncio.gather(*threads)) == list(range(everyone.parties))


@pytest.mark.skipif(sys.platform != "linux", reason="it needs each thread's CPU clock")
async def test_threads_that_compute_keep_the_next_one_waiting(monkeypatch):
    readings, release, limit = [], threading.Event(), Throttle(window=0)
    monkeypatch.setattr(throttle.time, "clock_gettime", lambda clock: readings.append(clock) or len(readings))
    for _ in range(MOST_BUSY):
        limit.start(release.wait)
    third = asyncio.create_task(limit.admit())
    while len(readings) < 20 and not third.done():  # noqa: ASYNC110
        await asyncio.sleep(0)
    waited = not third.done()
    release.set()
    await third
    assert waited
