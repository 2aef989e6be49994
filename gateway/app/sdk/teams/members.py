"""A program's agents as a strategy's roster, for one call of their team."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from gateway.app.sdk.agents import Agent, Session
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.errors import ApprovalTimeout, LimitError
from gateway.app.sdk.factories import agent
from gateway.app.sdk.hitl_callback import Decision
from gateway.app.sdk.options.setup import Setup, TurnRequest
from gateway.app.sdk.results import Answer, ApprovalRequest, FinishReason
from gateway.app.sdk.streams import Listener, Part
from gateway.app.sdk.teams.gating import gated_agent
from gateway.app.sdk.teams.options import Member, Specialists, TeamOptions
from gateway.app.sdk.teams.results import AgentCall, Status, TeamEvent
from gateway.app.sdk.teams.supervision import MemberRun, TeamSupervisor
from gateway.core.errors import ActionError, ConfigError
from gateway.core.tool.definition import Tool
from gateway.features.teams.plans import BadPlan, check_name
from gateway.features.teams.roster import Failed, LimitReached, Utterance
from gateway.storage.queue import recap

RunTeam = Callable[[TeamOptions, Utterance, MemberRun], Awaitable[Answer]]
"""Calls a nested team."""

_NO_ANSWER: dict[FinishReason, tuple[Status, str]] = {
    "blocked": ("rejected", "Its task or its answer was held back."),
    "tool-calls": ("error", "It ran out of steps."),
    "limit": ("limit", "It reached a limit."),
}


class MemberHooks(RunHooks):
    """The hooks of a member's turn, whose approvals and tool calls go to its team."""

    def __init__(self, run: MemberRun, setup: Setup, request: TurnRequest, listener: Listener | None) -> None:
        super().__init__(setup, request, listener, run)
        self._run, self._team = run, run.team

    async def consult(self, request: ApprovalRequest) -> Decision:
        return await self._team.consult(replace(request, seed=self._run.member or request.seed), super().consult)

    async def tell(self, part: Part) -> None:
        if self._team.listener:
            self._team.listener(part)
        if part.type == "tool-result" and part.call:
            self._run.ran += [part.call.name] * part.call.ok
            await self._team.emit(TeamEvent("tool_call", self._run.member, tool_call=part.call))


class _Unanswered(Failed):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class AgentRoster:
    """A team's agents, for one call. The agents that it makes for this call alone are closed with `made`."""

    def __init__(self, supervisor: TeamSupervisor, made: AsyncExitStack, run_team: RunTeam) -> None:
        self._supervisor, self._options, self._made, self._run_team = supervisor, supervisor.options, made, run_team
        self._specialists: dict[str, Agent] = {}
        self._slots = asyncio.Semaphore(most) if (most := self._options.panel.concurrency) else nullcontext()
        self.calls: list[AgentCall] = []
        self.answers: list[Answer] = []

    async def ask(self, key: str, member: str, task: Utterance) -> Utterance:
        async with self._slots:
            self._check_limits(len(self.calls))
            place, run = len(self.calls), MemberRun(self._supervisor, member)
            self.calls.append(AgentCall(member, task.text, status="timeout", error="The team ran out of time."))
            try:
                return await self._recorded(place, run, task)
            except _Unanswered as failure:
                self._note(place, status=failure.status, error=str(failure))
                raise await self._reported(run, failure) from None
            finally:
                self._note(place, usage=run.meter.usage, duration_ms=run.meter.used.seconds * 1000)
                await self._supervisor.emit(TeamEvent("agent_end", member, call=self.calls[place]))
                await self._supervisor.announce_limits()

    async def lead(
        self, instructions: str, task: Utterance, tools: Sequence[Tool] = (), output: Any = None
    ) -> Utterance:
        self._check_limits()
        own = self._options.lead.get("instructions")
        options = {"instructions": f"{instructions}\n\n{own}" if own else instructions, "tools": tools}
        retries = {"max_validation_retries": self._options.controls.max_validation_retries}
        lead = await self._make({**self._options.lead, **options, "output": output, "controls": retries})
        run = MemberRun(self._supervisor, None)
        try:
            answer = await self._answer(lead, task, run, self._options.panel.chair_deadline_ms)
            return _utterance(answer, (), shortest=1)
        except _Unanswered as failure:
            raise await self._reported(run, failure) from None

    async def spawn(self, role: str, instructions: str) -> None:
        options, known = self._options, self._specialists
        limits = (
            (options.specialists or Specialists()).max_specialists,
            options.controls.max_emergent_agents,
        )
        if role in options.members:
            raise Failed(f"`{role}` is a member already. Delegate to it, or choose another role.")
        if role not in known and len(known) >= (most := min(filter(None, limits))):
            refusal = f"The most specialists for this team is {most}. Work with those that it has."
            await self._supervisor.emit(TeamEvent("limit_reached", text=refusal))
            raise Failed(refusal)
        try:
            check_name(role)
        except BadPlan as error:
            raise Failed(str(error)) from None
        if options.gates.before_emergent:
            instructions = await self._supervisor.gate("emergent", role, "instructions", instructions)
        known[role] = await self._make({**options.shared, "instructions": instructions})
        await self._supervisor.emit(TeamEvent("emergent_forge", role, instructions))

    async def _recorded(self, place: int, run: MemberRun, task: Utterance) -> Utterance:
        name, panel, emit = self.calls[place].agent, self._options.panel, self._supervisor.emit
        for source in task.by:
            if source != name:
                await emit(TeamEvent("handoff", name, source=source))
        await emit(TeamEvent("agent_start", name, task.text))
        if any(name == pattern or fnmatchcase(name, pattern) for pattern in self._options.gates.before_agent):
            try:
                task = replace(task, text=await self._supervisor.gate("agent", name, "input", task.text))
            except Failed as denial:
                raise _Unanswered("rejected", str(denial)) from None
        self._note(place, input=task.text)
        member = self._specialists.get(name) or self._options.members[name]
        answer = await self._answer(member, task, run, panel.seat_deadline_ms)
        self._note(place, output=answer.text, tool_calls=answer.tool_calls, answer=answer)
        said = _utterance(answer, (name,), panel.min_chars)
        self._note(place, status="ok", error=None)
        return said

    async def _answer(self, member: Member, task: Utterance, run: MemberRun, deadline_ms: float | None) -> Answer:
        try:
            async with asyncio.timeout(deadline_ms and deadline_ms / 1000):
                answer = await self._perform(member, task, run)
        except TimeoutError:
            raise _Unanswered("timeout", "It did not answer before its deadline.") from None
        except (ActionError, ConfigError) as error:
            kinds: dict[type, Status] = {ConfigError: "unseated", LimitError: "limit", ApprovalTimeout: "timeout"}
            raise _Unanswered(kinds.get(type(error), "error"), str(error)) from None
        self.answers.append(answer)
        if answer.finish_reason == "blocked":
            await self._supervisor.emit(TeamEvent("guardrail_result", run.member, answer.text))
        return answer

    async def _perform(self, member: Member, task: Utterance, run: MemberRun) -> Answer:
        if isinstance(member, TeamOptions):
            return await self._run_team(member, task, run)
        seated, session = (member.agent, member) if isinstance(member, Session) else (member, None)
        hooks = partial(MemberHooks, run)
        return await seated.perform(task.text, session=session, untrusted=task.untrusted, hooks=hooks)

    async def _reported(self, run: MemberRun, failure: _Unanswered) -> LimitReached | Failed:
        """What the strategy is to hear of it."""
        await self._supervisor.emit(TeamEvent("error", run.member, str(failure)))
        if self._supervisor.halt:
            return LimitReached(str(self._supervisor.halt))
        who = f"`{run.member}`" if run.member else "The team's own model"
        ran = f" What had already run, and was not undone: {recap.listed(run.ran)}." if run.ran else ""
        return Failed(f"{who} failed: {failure}{ran}")

    async def _make(self, options: dict[str, Any]) -> Agent:
        return await self._made.enter_async_context(gated_agent(agent(**options), self._options.gated))

    def _check_limits(self, calls: int = 0) -> None:
        if self._supervisor.must_stop(calls):
            raise LimitReached(str(self._supervisor.halt))

    def _note(self, place: int, **changes: Any) -> None:
        self.calls[place] = replace(self.calls[place], **changes)


def _utterance(answer: Answer, by: tuple[str, ...], shortest: int) -> Utterance:
    if answer.finish_reason not in ("stop", "length"):
        raise _Unanswered(*_NO_ANSWER.get(answer.finish_reason, ("error", answer.text)))
    if len(answer.text.strip()) < shortest:
        raise _Unanswered("empty", "Its answer was empty, or too short.")
    return Utterance(answer.text, answer.untrusted, by, f"{answer.provider}/{answer.model}")
