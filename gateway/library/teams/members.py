"""A program's agents as a strategy's crew, for one call of their team."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from gateway.basics.errors import ActionError, ConfigError
from gateway.library.agents import Agent, Session
from gateway.library.answers import Answer, FinishReason
from gateway.library.errors import ApprovalTimeout, LimitError
from gateway.library.making import agent
from gateway.library.teams.charters import Charter, Member, Specialists
from gateway.library.teams.gating import gated_agent
from gateway.library.teams.oversight import Oversight, Stint
from gateway.library.teams.results import AgentCall, Status, TeamEvent
from gateway.library.teams.watching import MemberWatch
from gateway.teams.crew import Cut, Failed, Said
from gateway.teams.plans import BadPlan, check_name
from gateway.tools.definition import Tool

Convene = Callable[[Charter, Said, Stint], Awaitable[Answer]]
"""Calls a nested team."""

_NO_ANSWER: dict[FinishReason, tuple[Status, str]] = {
    "blocked": ("rejected", "Its task or its answer was held back."),
    "tool-calls": ("error", "It ran out of steps."),
    "limit": ("limit", "It reached a limit."),
}


class _Unanswered(Failed):
    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Members:
    """The agents that it makes for this call alone are closed with `made`."""

    def __init__(self, oversight: Oversight, made: AsyncExitStack, convene: Convene) -> None:
        self._oversight, self._charter, self._made, self._convene = oversight, oversight.charter, made, convene
        self._specialists: dict[str, Agent] = {}
        self._room = asyncio.Semaphore(most) if (most := self._charter.panel.concurrency) else nullcontext()
        self.calls: list[AgentCall] = []
        self.answers: list[Answer] = []

    async def ask(self, key: str, member: str, task: Said) -> Said:
        async with self._room:
            if (most := self._charter.controls.max_agent_calls) and len(self.calls) >= most:
                self._oversight.reach(LimitError("max_agent_calls", most))
            self._heed_limits()
            place, stint, started = len(self.calls), Stint(self._oversight, member), time.monotonic()
            self.calls.append(AgentCall(member, task.text, status="timeout", error="The team ran out of time."))
            try:
                return await self._recorded(place, stint, task)
            except _Unanswered as failure:
                self._note(place, status=failure.status, error=str(failure))
                raise await self._reported(member, failure) from None
            finally:
                self._note(place, usage=stint.usage, duration_ms=(time.monotonic() - started) * 1000)
                await self._oversight.emit(TeamEvent("agent_end", member, call=self.calls[place]))
                await self._oversight.announce_limits()

    async def lead(self, instructions: str, task: Said, tools: Sequence[Tool] = (), output: Any = None) -> Said:
        self._heed_limits()
        own = self._charter.lead.get("instructions")
        options = {"instructions": f"{instructions}\n\n{own}" if own else instructions, "tools": tools}
        retries = {"max_validation_retries": self._charter.controls.max_validation_retries}
        lead = await self._make({**self._charter.lead, **options, "output": output, "controls": retries})
        try:
            answer = await self._answer(lead, task, Stint(self._oversight, None), self._charter.panel.chair_deadline_ms)
            return _said(answer, (), shortest=1)
        except _Unanswered as failure:
            raise await self._reported(None, failure) from None

    async def hire(self, role: str, instructions: str) -> None:
        charter, known = self._charter, self._specialists
        limits = ((charter.specialists or Specialists()).max_specialists, charter.controls.max_emergent_agents)
        if role in charter.members:
            raise Failed(f"`{role}` is a member already. Delegate to it, or choose another role.")
        if role not in known and len(known) >= (most := min(filter(None, limits))):
            refusal = f"The most specialists for this team is {most}. Work with those that it has."
            await self._oversight.emit(TeamEvent("limit_reached", text=refusal))
            raise Failed(refusal)
        try:
            check_name(role)
        except BadPlan as error:
            raise Failed(str(error)) from None
        if charter.gates.before_emergent:
            instructions = await self._oversight.gate("emergent", role, "instructions", instructions)
        known[role] = await self._make({**charter.shared, "instructions": instructions})
        await self._oversight.emit(TeamEvent("emergent_forge", role, instructions))

    async def _recorded(self, place: int, stint: Stint, task: Said) -> Said:
        name, panel, emit = self.calls[place].agent, self._charter.panel, self._oversight.emit
        for source in task.by:
            if source != name:
                await emit(TeamEvent("handoff", name, source=source))
        await emit(TeamEvent("agent_start", name, task.text))
        if any(name == pattern or fnmatchcase(name, pattern) for pattern in self._charter.gates.before_agent):
            try:
                task = replace(task, text=await self._oversight.gate("agent", name, "input", task.text))
            except Failed as denial:
                raise _Unanswered("rejected", str(denial)) from None
        self._note(place, input=task.text)
        member = self._specialists.get(name) or self._charter.members[name]
        answer = await self._answer(member, task, stint, panel.seat_deadline_ms)
        self._note(place, output=answer.text, tool_calls=answer.tool_calls, answer=answer)
        said = _said(answer, (name,), panel.min_chars)
        self._note(place, status="ok", error=None)
        return said

    async def _answer(self, member: Member, task: Said, stint: Stint, deadline_ms: float | None) -> Answer:
        try:
            async with asyncio.timeout(deadline_ms and deadline_ms / 1000):
                answer = await self._perform(member, task, stint)
        except TimeoutError:
            raise _Unanswered("timeout", "It did not answer before its deadline.") from None
        except (ActionError, ConfigError) as error:
            kinds: dict[type, Status] = {ConfigError: "unseated", LimitError: "limit", ApprovalTimeout: "timeout"}
            raise _Unanswered(kinds.get(type(error), "error"), str(error)) from None
        self.answers.append(answer)
        if answer.finish_reason == "blocked":
            await self._oversight.emit(TeamEvent("guardrail_result", stint.member, answer.text))
        return answer

    async def _perform(self, member: Member, task: Said, stint: Stint) -> Answer:
        if isinstance(member, Charter):
            return await self._convene(member, task, stint)
        seated, session = (member.agent, member) if isinstance(member, Session) else (member, None)
        watched = partial(MemberWatch, stint)
        return await seated.perform(task.text, session=session, untrusted=task.untrusted, watched=watched)

    async def _reported(self, member: str | None, failure: _Unanswered) -> Cut | Failed:
        """What the strategy is to hear of it. With no `member`, it is the lead's."""
        await self._oversight.emit(TeamEvent("error", member, str(failure)))
        if self._oversight.halt:
            return Cut(str(self._oversight.halt))
        return Failed(f"`{member}` failed: {failure}" if member else f"The team's own model failed: {failure}")

    async def _make(self, options: dict[str, Any]) -> Agent:
        return await self._made.enter_async_context(gated_agent(agent(**options), self._charter.gated))

    def _heed_limits(self) -> None:
        if self._oversight.must_stop():
            raise Cut(str(self._oversight.halt))

    def _note(self, place: int, **changes: Any) -> None:
        self.calls[place] = replace(self.calls[place], **changes)


def _said(answer: Answer, by: tuple[str, ...], shortest: int) -> Said:
    if answer.finish_reason not in ("stop", "length"):
        raise _Unanswered(*_NO_ANSWER.get(answer.finish_reason, ("error", answer.text)))
    if len(answer.text.strip()) < shortest:
        raise _Unanswered("empty", "Its answer was empty, or too short.")
    return Said(answer.text, answer.untrusted, by, f"{answer.provider}/{answer.model}")
