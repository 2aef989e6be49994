"""What happens to every API call: it is logged, it may meet a fault or a rate limit, and a refusal is a violation."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from aiohttp import web

from .records import Call, Refusal, Violation
from .server import Server, cut, json_response

# A request already on its way when a 429 went out could not have known about it.
IN_FLIGHT_GRACE = 0.05


@dataclass
class Fault:
    kind: Literal["rate_limit", "fail", "swallow"]
    value: float
    only: str | None


class Api(Server, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.violations: list[Violation] = []
        self._faults: list[Fault] = []
        self._blocked: dict[str, tuple[float, float]] = {}

    def rate_limit(self, times: int = 1, retry_after: float = 1, *, only: str | None = None) -> None:
        """Answer 429. Calling for that chat again too early is a violation."""
        self._faults += [Fault("rate_limit", retry_after, only)] * times

    def fail(self, times: int = 1, status: int = 500, *, only: str | None = None) -> None:
        self._faults += [Fault("fail", status, only)] * times

    def swallow_reply(self, times: int = 1, *, only: str | None = None) -> None:
        """Let the call take effect, then close the connection with no answer."""
        self._faults += [Fault("swallow", 0, only)] * times

    def clear_faults(self) -> None:
        self._faults.clear()
        self._blocked.clear()

    def violate(self, method: str, reason: str, params: Any = None) -> None:
        self.violations.append(Violation(method, reason, params))

    async def answer(
        self,
        request: web.Request,
        call: Call,
        handler: Callable[[], Awaitable[web.Response]],
        *,
        scope: str,
        sends: bool,
    ) -> web.Response:
        """Run one API call, with logging and faults. `scope` names the chat that rate limits apply to."""
        self.calls.append(call)
        bucket = scope if sends else f"{call.method} {scope}"
        fault = None
        try:
            self._check_blocked(call, bucket)
            if fault := self._take_fault(call.method, sends):
                call.fault = fault.kind
                if fault.kind == "rate_limit":
                    raise self._block(bucket, fault.value)
                if fault.kind == "fail":
                    raise self.server_error(int(fault.value))
            try:
                response = await handler()
            except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
                raise self.malformed(repr(error)) from error
        except Refusal as refusal:
            call.error = refusal.reason
            if call.fault in (None, "swallow"):
                self.violate(call.method, refusal.reason, call.params)
            response = json_response(refusal.body, refusal.status, refusal.headers)
        call.status = response.status
        return cut(request) if fault and fault.kind == "swallow" else response

    def _take_fault(self, method: str, sends: bool) -> Fault | None:
        for fault in self._faults:
            if re.search(fault.only, method) if fault.only else sends:
                self._faults.remove(fault)
                return fault
        return None

    def _block(self, bucket: str, seconds: float) -> Refusal:
        now = time.monotonic()
        self._blocked[bucket] = (now, now + seconds)
        return self.too_many_requests(seconds)

    def _check_blocked(self, call: Call, bucket: str) -> None:
        since, until = self._blocked.get(bucket, (0, 0))
        if call.at < until - 0.01:
            if call.at < since + IN_FLIGHT_GRACE:
                call.fault = "rate_limit"
            refusal = self.too_many_requests(until - call.at)
            refusal.reason = "called again before retry_after had passed"
            raise refusal

    @abstractmethod
    def too_many_requests(self, retry_after: float) -> Refusal: ...

    @abstractmethod
    def server_error(self, status: int) -> Refusal: ...

    @abstractmethod
    def malformed(self, detail: str) -> Refusal:
        """The answer to a request whose shape is wrong in a way that has no rule of its own."""
