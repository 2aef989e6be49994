"""A member's turn, under its own limits and its team's."""

from dataclasses import replace

from gateway.library.answers import ApprovalRequest
from gateway.library.calls.watch import Watch
from gateway.library.options.setup import Errand, Setup
from gateway.library.reviewing import Decision
from gateway.library.streams import Listener, Part
from gateway.library.teams.oversight import Stint
from gateway.library.teams.results import TeamEvent
from gateway.models.usage import ModelCall


class MemberWatch(Watch):
    def __init__(self, stint: Stint, setup: Setup, errand: Errand, listener: Listener | None) -> None:
        super().__init__(setup, errand, listener)
        self._stint, self._team = stint, stint.oversight
        self.meter.on_call = self._count

    @property
    def max_steps(self) -> int:
        return int(min(super().max_steps, self._team.max_steps))

    async def consult(self, request: ApprovalRequest) -> Decision:
        return await self._team.consult(replace(request, seed=self._stint.member or request.seed), super().consult)

    async def tell(self, part: Part) -> None:
        if self._team.listener:
            self._team.listener(part)
        if part.type == "tool-result":
            await self._team.emit(TeamEvent("tool_call", self._stint.member, tool_call=part.call))

    def must_stop(self) -> bool:
        if self._team.must_stop():
            self.halt = self.halt or self._team.halt
        return super().must_stop()

    def _count(self, call: ModelCall) -> None:
        self.trace.model_call(call)
        self._stint.count(call.usage)
