"""Time, behind one object that tests can replace."""

import asyncio
import contextlib
import re
import time
from datetime import UTC, datetime
from functools import cached_property

from gateway.core.timeouts import Timeouts

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
LONGEST_DURATION = 3650 * UNITS["d"]
_AMOUNT = re.compile(r"([0-9]+(?:\.[0-9]+)?)([dhms])")


class Clock:
    @cached_property
    def timeouts(self) -> Timeouts:
        return Timeouts()

    def now(self) -> float:
        """Seconds since 1970, for what is stored or shown. It jumps when the machine's clock is set."""
        return time.time()

    def monotonic(self) -> float:
        """Seconds that never jump, for durations and deadlines within this process."""
        return time.monotonic()

    async def wait(self, event: asyncio.Event, seconds: float) -> bool:
        """Wait for `event`, but no longer than `seconds`. Returns whether it is set."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await event.wait()
        return event.is_set()

    async def sleep(self, seconds: float) -> None:
        await self.wait(asyncio.Event(), seconds)


def utc(moment: float) -> datetime:
    return datetime.fromtimestamp(moment, UTC)


def iso(moment: float) -> str:
    return utc(moment).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_duration(written: object) -> float:
    text = "".join(str(written).lower().split())
    if text[-1:].isdigit() and not any(unit in text for unit in UNITS):
        text += "s"
    if not 0 < len(text) <= 64 or _AMOUNT.sub("", text):
        raise ValueError(f"`{written}` is not a duration. Write 90s, 15m, 24h, 7d, 1h30m or a number of seconds")
    seconds = sum(float(amount) * UNITS[unit] for amount, unit in _AMOUNT.findall(text))
    if not 0 < seconds <= LONGEST_DURATION:
        raise ValueError(f"`{written}` is out of range. Write a duration above zero and of at most 3650d")
    return seconds


def format_duration(seconds: float) -> str:
    """The inverse of `parse_duration`."""
    parts = []
    for unit, size in UNITS.items():
        amount, seconds = divmod(seconds, size) if size > 1 else (seconds, 0)
        if amount:
            parts.append(f"{amount:g}{unit}")
    return "".join(parts) or "0s"
