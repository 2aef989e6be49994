"""The tools of the benchmarks' seeds. They run inside the gateway's process."""

import asyncio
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
