"""What holds over one call of a whole team: its limits, its reviewer and its callbacks."""

import logging
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.basics.errors import ActionError
from gateway.library import reviewing
from gateway.library.answers import ApprovalRequest
from gateway.library.errors import LimitError
from gateway.library.hooks import called
from gateway.library.reviewing import Decision
from gateway.library.streams import Listener
from gateway.library.teams.charters import Charter
from gateway.library.teams.results import TeamEvent
from gateway.models.usage import Usage
from gateway.store.transaction import new_id
from gateway.teams.crew import Failed

log = logging.getLogger(__name__)

Decide = Callable[[ApprovalRequest], Awaitable[Decision]]


@dataclass
class Stint:
    """One task of a member's, or of the lead's if there is no `member`."""

    oversight: "Oversight"
    member: str | None
    usage: Usage = field(default_factory=Usage)

    def count(self, usage: Usage) -> None:
        self.usage += usage
        self.oversight.usage += usage
        if self.oversight.within:
            self.oversight.within.count(usage)


class Oversight:
    """A nested team's call is a stint `within` another's. Once there is a `halt`, no model or tool is called."""

    def __init__(self, charter: Charter, request: str, within: Stint | None, listener: Listener | None) -> None:
        self.charter, self.within, self.listener, self._request = charter, within, listener, request
        self.usage = Usage()
        self.halt: ActionError | None = None
        self._started = time.monotonic()
        self._reached: dict[str, LimitError] = {}
        self._announced: set[str] = set()

    @property
    def max_steps(self) -> float:
        outer = self.within.oversight.max_steps if self.within else math.inf
        return min(outer, self.charter.controls.max_steps_per_agent or outer)

    def must_stop(self) -> bool:
        if self.within and self.within.oversight.must_stop():
            self.halt = self.halt or self.within.oversight.halt
        for limit in self.charter.controls.reached(self.usage, time.monotonic() - self._started):
            self.reach(limit)
        return bool(self.halt)

    def reach(self, limit: LimitError) -> None:
        if self.charter.controls.binding:
            self.halt = self.halt or limit
        elif limit.limit not in self._reached:
            log.warning("%s", limit)
        self._reached.setdefault(limit.limit, limit)

    async def announce_limits(self) -> None:
        while name := next((name for name in self._reached if name not in self._announced), None):
            self._announced.add(name)
            await self.emit(TeamEvent("limit_reached", text=str(self._reached[name])))

    async def emit(self, event: TeamEvent) -> None:
        if callback := self.charter.on.get(event.name):
            try:
                await called(callback, event)
            except Exception:
                log.exception("The callback `%s` failed, and is ignored", event.name)

    async def consult(self, request: ApprovalRequest, otherwise: Decide) -> Decision:
        """The outermost team that has a `hitl` decides."""
        await self.emit(TeamEvent("approval_requested", request.seed, request=request))
        decide = self._decide if self.charter.hitl else otherwise
        decision = await (self.within.oversight.consult(request, decide) if self.within else decide(request))
        await self.emit(TeamEvent("approval_decided", request.seed, request=request, decision=decision))
        return decision

    async def gate(self, kind: str, subject: str, key: str, text: str) -> str:
        """`text` as the reviewer lets it pass. Raises `Failed` if they do not."""
        reasons = (f"The team asks before_{kind}.",)
        request = ApprovalRequest(new_id(), subject, {key: text}, reasons, None, subject, "", self._request)
        decision = await self.consult(replace(request, kind=kind), partial(reviewing.consult, None))
        if not decision.approved:
            raise Failed(f"It was not approved. {decision.reason or ''}".strip())
        changed = {key: text, **(decision.arguments or {})}
        if len(changed) > 1 or not (isinstance(passed := changed[key], str) and passed.strip()):
            raise Failed(f"The reviewer's edit was refused: only `{key}` can be changed, to a text.")
        return passed

    async def _decide(self, request: ApprovalRequest) -> Decision:
        decision = await reviewing.consult(self.charter.hitl, request)
        self.halt = reviewing.timeout_error(self.charter.hitl, request, decision) or self.halt
        return decision
