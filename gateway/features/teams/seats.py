"""A launched team's roster. Each task is a turn in the one loop, whose calls are nested in the parent's."""

import asyncio
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from gateway.agent.loop.advance import advance
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.events import Answered, GaveUp
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.subcalls import Scope
from gateway.agent.loop.turn import Call, Deferred, Item, Message, Turn
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.features.teams.admission import ROLE, may_be_lent
from gateway.features.teams.launches import WITHIN, Launch, Step
from gateway.features.teams.personas import persona_of, system_text
from gateway.features.teams.requests import SeatRequest
from gateway.features.teams.roster import Failed, Utterance
from gateway.features.usage.budgets import OverBudget
from gateway.features.usage.models import chat_model
from gateway.llm.client.meter import Meter
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import ModelCall

LEAD = "lead"


class Seats:
    """The members of a launched team.

    A step that has ended gives what it gave before, and one that has not goes on from its last call.
    """

    def __init__(self, launch: Launch) -> None:
        self._launch, self._context, self._ctx = launch, launch.context, launch.context.turn_context
        self._seats = {seat.role: seat for seat in launch.request.seats}

    async def ask(self, key: str, member: str, task: Utterance) -> Utterance:
        key = key.removeprefix(f"{self._context.call_id}/")  # a manager's call has the launch's id before its own
        seat, step = self._seats[member], self._step(key, member, task)
        persona = persona_of(self._ctx, seat)
        model = _LimitedModel(self._launch, step, persona.model if persona else None)
        return await self._take(step, model, system_text(persona, seat) if persona else None, partial(_lent, seat))

    async def lead(self, instructions: str, task: Utterance, tools: Sequence[Tool] = ()) -> Utterance:
        step, own = self._step(LEAD, None, task), {tool.name: replace(tool, unlisted=True) for tool in tools}
        return await self._take(step, _LimitedModel(self._launch, step), instructions, lambda _: own)

    def _step(self, key: str, role: str | None, task: Utterance) -> Step:
        steps, parent = self._launch.state.steps, self._context.turn
        if key not in steps:
            self._launch.check_limits()
            item = Item(message={"role": "user", "content": task.text}, untrusted=task.untrusted)
            turn = Turn(id=key, seed=parent.seed, requester=parent.requester, address=parent.address, request="")
            steps[key] = Step(role=role, turn=turn.add(item))
        return steps[key]

    async def _take(self, step: Step, model: "_LimitedModel", system: str | None, scope: Scope) -> Utterance:
        async def instruct(turn: Turn, prompt: Prompt) -> Prompt:
            if not system:  # here, so that a call that was waiting is settled first
                raise Failed("It may no longer be seated.")
            return prompt.instruct(self._ctx.secrets.mask(system))

        if step.turn:
            tools, max_steps = list(scope(self._context.tools).values()), self._ctx.seed.settings.limits.max_steps
            agent = Agent(model, partial(self._executor, step, scope), tools, [instruct], max_steps=max_steps)
            try:
                step.answer = await _answer(step.turn, agent)
            except Failed as failure:
                step.failure = str(failure)
            step.turn = None
        if step.answer is None:
            raise Failed(f"`{step.role or LEAD}` failed: {step.failure}")
        return Utterance(step.answer, self._context.untrusted)

    async def _executor(self, step: Step, scope: Scope, turn: Turn, call: Call) -> Result:
        """A call that was under way is seen through whatever the limits, or its card would be left open."""
        if not turn.deferred:
            self._launch.check_limits()
        step.turn = turn.replace(deferred=Deferred())
        self._launch.save()
        previous = WITHIN.set(self._launch)
        try:
            return await self._context.subcalls.call(call.id, call.tool, call.arguments, turn.untrusted, scope)
        finally:
            WITHIN.reset(previous)


def _lent(seat: SeatRequest, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    return {name: tools[name] for name in seat.tools if name in tools and may_be_lent(tools[name])}


async def _answer(turn: Turn, agent: Agent) -> str:
    *_, ending = [event async for event in advance(turn, agent)]
    if isinstance(ending, Answered) and ending.text.strip():
        return ending.text
    raise Failed(ending.reason if isinstance(ending, GaveUp) else "Its answer was empty.")


@dataclass(frozen=True)
class _LimitedModel:
    """A model within the launch's limits. The deadline cuts a model call, and never a tool."""

    launch: Launch
    step: Step
    settings: ModelSettings | None = None

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        launch = self.launch
        ctx = replace(launch.context.turn_context, meter=Meter(launch.meter, on_call=self._count))
        model = await chat_model(ctx, self.settings, ROLE)
        launch.check_limits()
        try:
            async with asyncio.timeout(launch.meter.left.seconds):
                *_, message = [reply async for reply in model.reply(prompt, stream)]
        except OverBudget:
            raise launch.cut("budget_exhausted") from None
        except TimeoutError:
            raise launch.cut("timed_out") from None
        yield message

    def _count(self, call: ModelCall) -> None:
        self.step.usage += call.usage
