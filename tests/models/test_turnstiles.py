import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from gateway.models.turnstiles import Turnstiles


async def test_a_call_waits_for_the_thread_pool_only_if_others_are_under_way():
    loop, turnstiles, busy = asyncio.get_running_loop(), Turnstiles(), threading.Event()
    loop.set_default_executor(ThreadPoolExecutor(1))
    backlog = loop.run_in_executor(None, busy.wait)
    try:
        with turnstiles.counted():
            await turnstiles.before_call()
            with turnstiles.counted():
                second = asyncio.create_task(turnstiles.before_call())
                await turnstiles.before_chunk()
                await turnstiles.before_chunk()
                assert not second.done()
    finally:
        busy.set()
    await asyncio.gather(backlog, second)
