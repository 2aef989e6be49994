"""`launch_agency`, from its admission to its report. After a wait or a restart it runs again from here."""

import asyncio
import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pydantic import JsonValue

from gateway.agent.loop.advance import advance
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.events import Answered, GaveUp
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.subcalls import Scope
from gateway.agent.loop.turn import Call, Deferred, Item, Message, Turn
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.features.teams.admission import ROLE, admit, is_delegable
from gateway.features.teams.launches import CURRENT_LAUNCH, REASONS, Launch, State, Step
from gateway.features.teams.personas import persona_of, system_text
from gateway.features.teams.requests import LaunchRequest, SeatRequest
from gateway.features.teams.roster import Failed, LimitReached, Utterance
from gateway.features.teams.strategies import Team
from gateway.features.usage.budgets import OverBudget
from gateway.features.usage.models import chat_model
from gateway.llm.client.meter import Meter
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import ModelCall, Usage
from gateway.runtime.context import BuiltInContext
from gateway.storage.queue import recap

LEAD = "lead"
LONGEST_ANSWER, LONGEST_SUMMARY = 16_000, 1000


async def launch(request: LaunchRequest, context: BuiltInContext) -> Result:
    outer, saved = CURRENT_LAUNCH.get(), context.subcalls.progress
    state = State.model_validate(saved) if saved else await admit(request, context, outer)
    launched = Launch(request, context, state, outer)
    siblings = outer.state.nested if outer else set()
    siblings.add(context.call_id)
    answer, failure = None, None
    try:
        answer = await Team(request.plan(), LaunchRoster(launched), Utterance(request.goal, context.untrusted)).run()
    except (Failed, LimitReached) as error:
        failure = str(error)
    finally:
        launched.save()
    siblings.remove(context.call_id)
    report, ctx = _report(launched, answer, failure), context.turn_context
    unfinished = not answer or any(step.answer is None for step in state.steps.values())
    if unfinished and (ran := await ctx.store.read(recap.what_ran_under, ctx.turn, f"{context.call_id}/")):
        report["alreadyRan"] = ran
    return Result(json.dumps(report, ensure_ascii=False), untrusted=context.untrusted)


def _report(launch: Launch, answer: Utterance | None, failure: str | None) -> dict[str, JsonValue]:
    """With no answer of the team's, the text is that of the last seat that had one."""
    state, context, steps = launch.state, launch.context, list(launch.state.steps.values())
    limit = "budget_exhausted" if launch.out_of_budget else state.limit
    text, reason = answer.text if answer else _last_answer(steps), REASONS[limit] if limit else failure
    if answer and answer.objection:
        reason = reason or f"The reviewer did not approve this draft: {answer.objection[:LONGEST_SUMMARY]}"
    return {
        "status": limit or ("completed" if answer else "failed"),
        **({"reason": reason} if reason else {}),
        **({"approved": not answer.objection} if answer and launch.request.plan().strategy == "review-loop" else {}),
        "agencyId": context.call_id,
        "text": text[:LONGEST_ANSWER],
        "truncated": len(text) > LONGEST_ANSWER,
        "seats": [_seat(seat, [step for step in steps if step.role == seat.role]) for seat in launch.request.seats],
        "usage": _usage(state.spent),
        "coordinatorUsage": _usage(*(step.usage for step in steps if step.role is None)),
        "durationMs": round(state.elapsed * 1000),
        "provenance": {"turn": context.turn_context.turn, "depth": len(launch.lineage), "untrusted": context.untrusted},
    }


def _seat(seat: SeatRequest, steps: Sequence[Step]) -> JsonValue:
    last = steps[-1] if steps else None
    return {
        "role": seat.role,
        "form": seat.form,
        "status": "not_run" if not last else "cut" if last.turn else "failed" if last.failure else "completed",
        "calls": len(steps),
        "summary": ((last and last.failure) or _last_answer(steps))[:LONGEST_SUMMARY],
        "usage": _usage(*(step.usage for step in steps)),
    }


def _last_answer(steps: Sequence[Step]) -> str:
    return next((step.answer for step in reversed(steps) if step.answer), "")


def _usage(*parts: Usage) -> JsonValue:
    usage = sum(parts, Usage())
    return {
        "promptTokens": usage.prompt_tokens,
        "completionTokens": usage.completion_tokens,
        "totalTokens": usage.total_tokens,
        "costUSD": usage.cost_usd and round(usage.cost_usd, 8),
    }


class LaunchRoster:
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
        return await self._take(step, model, system_text(persona, seat) if persona else None, partial(_delegated, seat))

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
                ctx, calls = self._ctx, f"{self._context.call_id}/{step.turn.id}-"
                step.failure = recap.sentences(
                    str(failure), await ctx.store.read(recap.what_ran_under, ctx.turn, calls)
                )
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
        previous = CURRENT_LAUNCH.set(self._launch)
        try:
            return await self._context.subcalls.call(call.id, call.tool, call.arguments, turn.untrusted, scope)
        finally:
            CURRENT_LAUNCH.reset(previous)


def _delegated(seat: SeatRequest, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    return {name: tools[name] for name in seat.tools if name in tools and is_delegable(tools[name])}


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
            raise launch.stop_at("budget_exhausted") from None
        except TimeoutError:
            raise launch.stop_at("timed_out") from None
        yield message

    def _count(self, call: ModelCall) -> None:
        self.step.usage += call.usage
