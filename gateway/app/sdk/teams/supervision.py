"""What holds over one call of a whole team: its limits, its reviewer and its callbacks."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from gateway.app.sdk import hitl_callback
from gateway.app.sdk.calls.supervisor import Supervisor
from gateway.app.sdk.hitl_callback import Decision
from gateway.app.sdk.hooks import called
from gateway.app.sdk.options.settings import Controls
from gateway.app.sdk.results import ApprovalRequest
from gateway.app.sdk.streams import Listener
from gateway.app.sdk.teams.options import TeamOptions
from gateway.app.sdk.teams.results import TeamEvent
from gateway.features.teams.roster import Failed
from gateway.storage.db.transaction import new_id

log = logging.getLogger(__name__)

Decide = Callable[[ApprovalRequest], Awaitable[Decision]]


class MemberRun(Supervisor):
    """One task of a member's, or of the lead's if there is no `member`. `ran` names the tools that it finished."""

    def __init__(self, team: "TeamSupervisor", member: str | None) -> None:
        super().__init__(Controls(), team)
        self.team, self.member = team, member
        self.ran: list[str] = []


class TeamSupervisor(Supervisor):
    """The limits and callbacks of one team call. A nested team's call is a member run `within` another's."""

    def __init__(self, options: TeamOptions, request: str, within: MemberRun | None, listener: Listener | None) -> None:
        super().__init__(options.controls, within)
        self.options, self.within, self.listener, self._request = options, within, listener, request
        self._announced = 0

    async def announce_limits(self) -> None:
        while unannounced := list(self.reached.values())[self._announced :]:
            self._announced += 1
            await self.emit(TeamEvent("limit_reached", text=str(unannounced[0])))

    async def emit(self, event: TeamEvent) -> None:
        if callback := self.options.on.get(event.name):
            try:
                await called(callback, event)
            except Exception:
                log.exception("The callback `%s` failed, and is ignored", event.name)

    async def consult(self, request: ApprovalRequest, otherwise: Decide) -> Decision:
        """The outermost team that has a `hitl` decides."""
        await self.emit(TeamEvent("approval_requested", request.seed, request=request))
        decide = partial(self.decide, self.options.hitl) if self.options.hitl else otherwise
        decision = await (self.within.team.consult(request, decide) if self.within else decide(request))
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
