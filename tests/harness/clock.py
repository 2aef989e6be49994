import asyncio
import time

from gateway.core.clock import Clock
from tests.fakes.waiting import Signal
from tests.harness.timeouts import gateway_timeouts


class ManualClock(Clock):
    """It starts at the real time, since the fakes stamp their messages with that."""

    def __init__(self):
        self._now = round(time.time(), 3)  # a datetime would round anything finer, past a deadline
        self._offset = 2**28  # so that mixing up the two kinds of time shows
        self.timeouts = gateway_timeouts()
        self._sleepers = {}
        self._changed = Signal()

    def now(self):
        return self._now

    def monotonic(self):
        return self._now + self._offset

    def jump(self, seconds):
        """Set the wall clock, while no time passes."""
        self._now += seconds
        self._offset -= seconds

    def advance(self, seconds):
        self._now += seconds
        for alarm, (at, _) in self._sleepers.items():
            if at <= self.monotonic() and not alarm.done():
                alarm.set_result(None)

    async def sleeping(self, seconds):
        """Wait until something waits for about this long."""
        found = await self._changed.until(lambda: any(abs(s - seconds) < 0.01 for _, s in self._sleepers.values()))
        assert found, f"nothing waits for {seconds} s, only for {[s for _, s in self._sleepers.values()]}"

    async def wait(self, event, seconds):
        alarm, fired = asyncio.get_running_loop().create_future(), asyncio.ensure_future(event.wait())
        self._sleepers[alarm] = self.monotonic() + seconds, seconds
        self._changed.fire()
        try:
            await asyncio.wait([alarm, fired], return_when=asyncio.FIRST_COMPLETED)
        finally:
            fired.cancel()
            del self._sleepers[alarm]
        return event.is_set()


class CommandClock:
    """The site's clock for a command. A test waits for the command, and so cannot move the clock to end its sleeps."""

    def __init__(self, clock):
        self._clock = clock

    def __getattr__(self, name):
        return getattr(self._clock, name)

    async def sleep(self, seconds):
        await asyncio.sleep(min(seconds, 0.01))
