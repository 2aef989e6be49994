import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from gateway.llm.client.concurrency import ConcurrencyLimiter


async def test_a_call_waits_for_the_thread_pool_only_if_others_are_under_way():
    loop, limiter, busy = asyncio.get_running_loop(), ConcurrencyLimiter(), threading.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))
    backlog = loop.run_in_executor(None, busy.wait)
    try:
        with limiter.counted():
            await limiter.before_call()
            with limiter.counted():
                second = asyncio.create_task(limiter.before_call())
                await limiter.before_chunk()
                await limiter.before_chunk()
                assert not second.done()
    finally:
        busy.set()
    await asyncio.gather(backlog, second)
