"""Tools that go on after their time-out, until `gate` is set."""

import asyncio
import contextlib
import threading

from seedgate import File, ToolError, tool

gate = threading.Event()
done = []


def _pay(order):
    gate.wait()
    if order < 0:
        raise ToolError("no such order")
    done.append(order)
    return f"paid {order}"


@tool(timeout=0.01)
def pay(order: int) -> str:
    """Pay, in a plain function."""
    return _pay(order)


@tool(timeout=0.01)
async def pay_in_thread(order: int) -> str:
    """Pay, in a thread that it awaits."""
    return await asyncio.to_thread(_pay, order)


@tool(timeout=0.01)
async def pay_stubbornly(order: int) -> str:
    """Pay, whatever cancels it."""
    while not gate.is_set():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(0.005)
    return _pay(order)


@tool(idempotent=True, timeout=0.01)
def set_price(price: int) -> File:
    """Set the price."""
    return File("prices.txt", _pay(price).encode())
