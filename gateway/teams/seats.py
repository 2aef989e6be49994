"""A launched team's crew. Each task is a turn in the one loop, whose calls are nested in the parent's."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from functools import partial

from gateway.guard.checking import resolve
from gateway.inference.asking import chat_model
from gateway.inference.budgets import OverBudget
from gateway.loop.advance import advance
from gateway.loop.agent import Agent, Door
from gateway.loop.events import Answered, GaveUp
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Call, Item, Message, Parked, Turn
from gateway.models.settings import ModelSettings
from gateway.models.usage import ModelCall
from gateway.teams.admitting import ROLE, may_be_lent
from gateway.teams.crew import Failed, Said
from gateway.teams.launches import SITTING, Launch, Sitting, Step
from gateway.teams.personas import persona_of, system_text
from gateway.teams.requests import SeatRequest
from gateway.tools import running
from gateway.tools.definition import Tool, ToolContext
from gateway.tools.running import Result

LEAD = "lead"


class Seats:
    """A step that has ended gives what it gave before, and one that has not goes on from its last call."""

    def __init__(self, launch: Launch) -> None:
        self._launch, self._context, self._scene = launch, launch.context, launch.context.scene
        self._seats = {seat.role: seat for seat in launch.request.seats}

    async def ask(self, key: str, member: str, task: Said) -> Said:
        seat, step = self._seats[member], self._step(key, member, task)
        persona, offered = persona_of(self._scene, seat), self._context.tools
        tools = [offered[name] for name in dict.fromkeys(seat.tools) if name in offered and may_be_lent(offered[name])]
        model = _Bounded(self._launch, step, persona.model if persona else None)
        system = system_text(persona, seat) if persona else None
        return await self._take(step, model, system, tools, partial(self._nested, seat))

    async def lead(self, instructions: str, task: Said, tools: Sequence[Tool] = ()) -> Said:
        step = self._step(LEAD, None, task)
        return await self._take(
            step, _Bounded(self._launch, step), instructions, tools, partial(self._delegated, tools)
        )

    def _step(self, key: str, role: str | None, task: Said) -> Step:
        steps, parent = self._launch.state.steps, self._context.turn
        if key not in steps:
            self._launch.heed_limits()
            item = Item(message={"role": "user", "content": task.text}, untrusted=task.untrusted)
            turn = Turn(id=key, seed=parent.seed, requester=parent.requester, address=parent.address, request="")
            steps[key] = Step(role=role, turn=turn.add(item))
        return steps[key]

    async def _take(self, step: Step, model: "_Bounded", system: str | None, tools: Sequence[Tool], door: Door) -> Said:
        async def instruct(turn: Turn, prompt: Prompt) -> Prompt:
            if not system:  # here, so that a call that was waiting is settled first
                raise Failed("It may no longer be seated.")
            return prompt.instruct(self._scene.runtime.secrets.mask(system))

        if step.turn:
            max_steps = self._scene.seed.settings.limits.max_steps
            agent = Agent(model, partial(self._pass, step, tools, door), tools, [instruct], max_steps=max_steps)
            try:
                step.answer = await _answer(step.turn, agent)
            except Failed as failure:
                step.failure = str(failure)
            step.turn = None
        if step.answer is None:
            raise Failed(f"`{step.role or LEAD}` failed: {step.failure}")
        return Said(step.answer, self._context.untrusted)

    async def _pass(self, step: Step, tools: Sequence[Tool], door: Door, turn: Turn, call: Call) -> Result | Parked:
        """A call that was under way is seen through whatever the limits, or its card would be left open."""
        if not turn.parked:
            self._launch.heed_limits()
            if call.tool not in (names := [tool.name for tool in tools]):
                return Result(
                    f"Error: there is no tool `{call.tool}`. You have: {', '.join(names) or 'none'}.", "failed"
                )
        step.turn = turn.replace(parked=Parked())
        self._launch.save()
        return await door(turn, call)

    async def _nested(self, seat: SeatRequest, turn: Turn, call: Call) -> Result:
        previous = SITTING.set(Sitting(self._launch, seat))
        try:
            return await self._context.nest.call(call.id, call.tool, call.arguments, turn.untrusted)
        finally:
            SITTING.reset(previous)

    async def _delegated(self, tools: Sequence[Tool], turn: Turn, call: Call) -> Result:
        """Asking a seat is a step of the launch, which the guard has let through."""
        if isinstance(resolved := resolve({tool.name: tool for tool in tools}, call.tool, call.arguments), str):
            return Result(resolved, "failed")
        scene = self._scene
        context = ToolContext(scene.seed.id, scene.person, turn.address, call.id)
        return await running.run(*resolved, context, scene.seed.settings.limits.tool_timeout, scene.runtime.secrets)


async def _answer(turn: Turn, agent: Agent) -> str:
    *_, ending = [event async for event in advance(turn, agent)]
    if isinstance(ending, Answered) and ending.text.strip():
        return ending.text
    raise Failed(ending.reason if isinstance(ending, GaveUp) else "Its answer was empty.")


@dataclass(frozen=True)
class _Bounded:
    """A model within the launch's limits. The deadline cuts a model call, and never a tool."""

    launch: Launch
    step: Step
    settings: ModelSettings | None = None

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        launch = self.launch
        model = await chat_model(launch.context.scene, self.settings, self._count, role=ROLE)
        launch.heed_limits()
        try:
            async with asyncio.timeout(launch.seconds_left):
                *_, message = [reply async for reply in model.reply(prompt, stream)]
        except OverBudget:
            raise launch.cut("budget_exhausted") from None
        except TimeoutError:
            raise launch.cut("timed_out") from None
        yield message

    def _count(self, call: ModelCall) -> None:
        self.step.usage += call.usage
        self.launch.spend(call.usage)
