import asyncio

from gateway.core.tasks import repeating
from tests.fakes.waiting import PATIENCE
from tests.harness.clock import ManualClock


async def test_a_job_ends_though_its_clean_up_fails_and_so_hides_its_cancellation():
    started, runs = asyncio.Event(), []

    async def job():
        runs.append(asyncio.current_task())
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            raise OSError("the lock could not be released")

    async with asyncio.timeout(PATIENCE), repeating(ManualClock(), job, 1):
        await started.wait()
    (task,) = runs
    assert task.done()
