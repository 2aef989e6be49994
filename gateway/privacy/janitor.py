"""Applies `retention` in a running gateway, and prunes. Several processes may do so at once."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterable

from gateway.audit.chain import record
from gateway.basics.clock import UNITS, iso
from gateway.privacy import retention, scrubbing
from gateway.privacy.sweeps import Sweep
from gateway.runtime import Runtime

LOOK_EVERY = 2.0  # at the clock and the settings, and not at the database
LONGEST_GAP = UNITS["h"]
OVERSTAY = 0.1  # as a share of a short `retention`


class Janitor:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._store = runtime, runtime.store
        self._expired_at, self._pruned_at = -math.inf, runtime.clock.monotonic()

    async def check(self) -> None:
        clock, kept = self._runtime.clock, self._runtime.project.settings.retention
        now = clock.monotonic()
        if kept and now - self._expired_at >= min(LONGEST_GAP, kept * OVERSTAY):
            self._expired_at = now
            await self._expire(clock.now() - kept)
        if now - self._pruned_at >= LONGEST_GAP:
            self._pruned_at = now
            await self._sweep(retention.pruning(clock.now()))

    async def _expire(self, before: float) -> None:
        if rows := await self._sweep(retention.expiring(before)):
            await self._store.write(record, "retention.applied", None, None, before=iso(before), rows=rows)
            await asyncio.to_thread(scrubbing.empty_log, self._store.database)

    async def _sweep(self, sweeps: Iterable[Sweep]) -> dict[str, int]:
        counts = Counter[str]()
        for sweep in sweeps:
            async for batch in sweep.batches(self._store):
                counts[sweep.name] += await self._store.write(sweep.apply, batch)
        return dict(+counts)
