"""The tools of the benchmarks' seeds. They run inside the gateway's process."""

import asyncio
import time
from pathlib import Path
from typing import Literal

from seedgate import Tool, tool

LEDGER = "ledger.txt"
SUBJECTS = ("account", "booking", "contract", "customer", "delivery", "invoice", "order", "payment", "product", "quote")


def _lookup(state: str, subject: str) -> Tool:
    @tool(name=f"lookup_{state}_{subject}", read_only=True)
    async def lookup(query: str, limit: int = 10, order: Literal["newest", "oldest"] = "newest") -> str:
        """Search the records of this kind, and return a summary of each that matches.

        Args:
            query: An id, a name, or a few words to look for.
            limit: The most records to return.
            order: Which records come first.
        """
        return f"No {state} {subject} matches."

    return lookup


LOOKUPS = [_lookup(state, subject) for state in ("open", "closed") for subject in SUBJECTS]
globals().update({each.name: each for each in LOOKUPS})


_stalls: list[float] = []
_watchers: list[asyncio.Task[None]] = []


@tool(read_only=True)
async def longest_stall() -> float:
    """The most seconds that a timer has been late since the last call. The first call starts the watch."""
    if not _watchers:
        _watchers.append(asyncio.create_task(_watch_loop()))
    longest = max(_stalls, default=0.0)
    _stalls.clear()
    return longest


async def _watch_loop() -> None:
    while True:
        due = time.monotonic() + 0.01
        await asyncio.sleep(0.01)
        _stalls.append(time.monotonic() - due)


@tool(read_only=True)
async def dump(characters: int) -> str:
    """Return about that much text."""
    return "".join(f"Row {number}: shipped to customer {number * 7919:012}\n" for number in range(characters // 44))


@tool
async def pay(ticket: str) -> str:
    """It counts as a side effect, and has none."""
    return "Paid."


def _write_down(ticket: str) -> None:
    with Path(LEDGER).open("a") as ledger:
        ledger.write(f"{ticket}\n")


@tool
async def charge(ticket: str, seconds: float = 0) -> str:
    """Have a side effect, halfway through a wait, so that a kill can come before it or after."""
    await asyncio.sleep(seconds / 2)
    _write_down(ticket)
    await asyncio.sleep(seconds / 2)
    return "done"


refund = tool(name="refund")(charge.function)


@tool(read_only=True)
async def census() -> str:
    """Count the process's tasks and timers."""
    timers = vars(asyncio.get_running_loop())["_scheduled"]  # asyncio has no public list of them
    return str(len(asyncio.all_tasks()) + sum(not timer.cancelled() for timer in timers))
