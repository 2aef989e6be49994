"""Keeps long pattern scans off the event loop."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")

_SHORT_TEXT = 8192  # characters; longer than most chat messages can be


async def scan(scanner: Callable[[str], _Result], text: str, *, may_be_slow: bool = False) -> _Result:
    """Scans a short text in place, since handing it to a thread would cost more than the scan."""
    if len(text) <= _SHORT_TEXT and not may_be_slow:
        return scanner(text)
    return await asyncio.to_thread(scanner, text)
