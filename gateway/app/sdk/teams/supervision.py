"""What holds over one call of a whole team: its limits, its reviewer and its callbacks."""

import logging
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from functools import partial

from gateway.app.sdk import hitl_callback
from gateway.app.sdk.errors import LimitError
from gateway.app.sdk.hitl_callback import Decision
from gateway.app.sdk.hooks import called
from gateway.app.sdk.results import ApprovalRequest
from gateway.app.sdk.streams import Listener
from gateway.app.sdk.teams.options import TeamOptions
from gateway.app.sdk.teams.results import TeamEvent
from gateway.core.errors import ActionError
from gateway.features.teams.roster import Failed
from gateway.llm.client.usage import Usage
from gateway.storage.db.transaction import new_id

log = logging.getLogger(__name__)

Decide = Callable[[ApprovalRequest], Awaitable[Decision]]


@dataclass
class MemberRun:
    """One task of a member's, or of the lead's if there is no `member`."""

    supervisor: "TeamSupervisor"
    member: str | None
    usage: Usage = field(default_factory=Usage)

    def count(self, usage: Usage) -> None:
        self.usage += usage
        self.supervisor.usage += usage
        if self.supervisor.within:
            self.supervisor.within.count(usage)


class TeamSupervisor:
    """The limits and callbacks of one team call.

    A nested team's call is a member run `within` another's. Once there is a `halt`, no model or tool is called.
    """

    def __init__(
        self, team_options: TeamOptions, request: str, within: MemberRun | None, listener: Listener | None
    ) -> None:
        self.team_options, self.within, self.listener, self._request = team_options, within, listener, request
        self.usage = Usage()
        self.halt: ActionError | None = None
        self._started = time.monotonic()
        self._reached: dict[str, LimitError] = {}
        self._announced: set[str] = set()

    @property
    def max_steps(self) -> float:
        outer = self.within.supervisor.max_steps if self.within else math.inf
        return min(outer, self.team_options.controls.max_steps_per_agent or outer)

    def must_stop(self) -> bool:
        if self.within and self.within.supervisor.must_stop():
            self.halt = self.halt or self.within.supervisor.halt
        for limit in self.team_options.controls.reached(self.usage, time.monotonic() - self._started):
            self.reach(limit)
        return bool(self.halt)

    def reach(self, limit: LimitError) -> None:
        if self.team_options.controls.binding:
            self.halt = self.halt or limit
        elif limit.limit not in self._reached:
            log.warning("%s", limit)
        self._reached.setdefault(limit.limit, limit)

    async def announce_limits(self) -> None:
        while name := next((name for name in self._reached if name not in self._announced), None):
            self._announced.add(name)
            await self.emit(TeamEvent("limit_reached", text=str(self._reached[name])))

    async def emit(self, event: TeamEvent) -> None:
        if callback := self.team_options.on.get(event.name):
            try:
                await called(callback, event)
            except Exception:
                log.exception("The callback `%s` failed, and is ignored", event.name)

    async def consult(self, request: ApprovalRequest, otherwise: Decide) -> Decision:
        """The outermost team that has a `hitl` decides."""
        await self.emit(TeamEvent("approval_requested", request.seed, request=request))
        decide = self._decide if self.team_options.hitl else otherwise
        decision = await (self.within.supervisor.consult(request, decide) if self.within else decide(request))
        await self.emit(TeamEvent("approval_decided", request.seed, request=request, decision=decision))
        return decision

    async def gate(self, kind: str, subject: str, key: str, text: str) -> str:
        """`text` as the reviewer lets it pass. Raises `Failed` if they do not."""
        reasons = (f"The team asks before_{kind}.",)
        request = ApprovalRequest(new_id(), subject, {key: text}, reasons, None, subject, "", self._request)
        decision = await self.consult(replace(request, kind=kind), partial(hitl_callback.consult, None))
        if not decision.approved:
            raise Failed(f"It was not approved. {decision.reason or ''}".strip())
        changed = {key: text, **(decision.arguments or {})}
        if len(changed) > 1 or not (isinstance(passed := changed[key], str) and passed.strip()):
            raise Failed(f"The reviewer's edit was refused: only `{key}` can be changed, to a text.")
        return passed

    async def _decide(self, request: ApprovalRequest) -> Decision:
        decision = await hitl_callback.consult(self.team_options.hitl, request)
        self.halt = hitl_callback.timeout_error(self.team_options.hitl, request, decision) or self.halt
        return decision
