"""Holds a library call to its `controls`, whether it is one turn or a whole team."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import AsyncIterator
from dataclasses import replace

from gateway.app.sdk import hitl_callback
from gateway.app.sdk.errors import LimitError
from gateway.app.sdk.options.settings import Controls, Hitl
from gateway.app.sdk.results import ApprovalRequest
from gateway.core.errors import ActionError
from gateway.llm.client.meter import Allowance, Interceptor, Meter
from gateway.llm.client.usage import OnCall

log = logging.getLogger(__name__)

_CONTROLS = {
    "tokens": "max_total_tokens",
    "usd": "max_cost_usd",
    "calls": "max_agent_calls",
    "seconds": "max_duration_ms",
}


class Supervisor:
    """The limits of one call, inside those of an `outer` one.

    Once there is a `halt`, no further model or tool is called, and that is what the caller is told.
    """

    def __init__(
        self,
        controls: Controls,
        outer: "Supervisor | None" = None,
        on_call: OnCall | None = None,
        interceptor: Interceptor | None = None,
    ) -> None:
        self.controls, self._outer = controls, outer
        seconds = controls.max_duration_ms and controls.max_duration_ms / 1000
        self._allowance = Allowance(controls.max_total_tokens, controls.max_cost_usd, controls.max_agent_calls, seconds)
        self._binding = controls.on_limit_reached != "warn"
        self.meter: Meter = Meter(
            outer.meter if outer else None, self._allowance if self._binding else None, on_call, interceptor
        )
        self.halt: ActionError | None = None
        self.reached: dict[str, LimitError] = {}

    @property
    def max_steps(self) -> int:
        return min(
            self.controls.max_steps_per_agent or sys.maxsize, self._outer.max_steps if self._outer else sys.maxsize
        )

    def must_stop(self, calls: int = 0) -> bool:
        """Before a member is given a task, `calls` is how many have been given."""
        inherited = self._outer.halt if self._outer and self._outer.must_stop() else None
        own = self.limit_reached(calls)
        self.halt = self.halt or inherited or own
        return bool(self.halt)

    def limit_reached(self, calls: int = 0) -> LimitError | None:
        for measure in self._allowance.reached(replace(self.meter.used, calls=calls)):
            self._reach(measure)
        return next(iter(self.reached.values()), None) if self._binding else None

    @contextlib.asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """At `max_duration_ms` it cancels what is inside, and goes on after it."""
        try:
            async with asyncio.timeout(self.meter.allowance.seconds) as deadline:
                yield
        except TimeoutError:
            if not deadline.expired():
                raise
            self.halt = self._reach("seconds")

    async def decide(self, hitl: Hitl | None, request: ApprovalRequest) -> hitl_callback.Decision:
        decision = await hitl_callback.consult(hitl, request)
        self.halt = hitl_callback.timeout_error(hitl, request, decision) or self.halt
        return decision

    def _reach(self, measure: str) -> LimitError:
        limit = LimitError(_CONTROLS[measure], getattr(self.controls, _CONTROLS[measure]))
        if not self._binding and measure not in self.reached:
            log.warning("%s", limit)
        return self.reached.setdefault(measure, limit)
