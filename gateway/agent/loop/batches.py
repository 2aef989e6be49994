"""Runs a step's neighbouring reads at the same time."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.core.tool.execution import Result

MOST_AT_ONCE = 8


async def next_batch(turn: Turn, agent: Agent) -> list[Call]:
    """The reads that come next, or else the one call that does. A call that has waited resumes alone."""
    calls = turn.open_calls
    if len(calls) < 2 or turn.deferred or not agent.concurrent_tools:
        return calls[:1]
    names = await agent.concurrent_tools()
    return list(takewhile(lambda call: call.tool in names, calls)) or calls[:1]


async def run_batch(turn: Turn, calls: Sequence[Call], agent: Agent) -> Turn:
    """The turn with their results in order, up to a call that has to wait.

    Each call goes to the executor once the one before it has started or ended, so the guard sees them in order and
    none overtakes one that waits for approval.
    """
    outcomes = await _together(turn, calls, agent) if calls[1:] else [await agent.executor(turn, calls[0])]
    for call, outcome in zip(calls, outcomes, strict=False):
        if isinstance(outcome, Deferred):
            return turn.replace(deferred=outcome)
        turn = turn.add_result(call, outcome)
    return turn


async def _together(turn: Turn, calls: Sequence[Call], agent: Agent) -> list[Result | Deferred]:
    """After an error no more calls start, and those that have are left to finish, so that their outcome is known."""
    slots = asyncio.Semaphore(MOST_AT_ONCE)
    outcomes: dict[Call, Result | Deferred] = {}
    errors: list[Exception] = []

    async def run(call: Call, started: asyncio.Event) -> None:
        try:
            outcomes[call] = await agent.executor(turn, replace(call, on_start=started.set))
        except Exception as error:
            errors.append(error)
        finally:
            started.set()
            slots.release()

    async with asyncio.TaskGroup() as group:
        for call in calls:
            await slots.acquire()
            if errors or any(isinstance(outcome, Deferred) for outcome in outcomes.values()):
                break
            group.create_task(run(call, started := asyncio.Event()))
            await started.wait()
    if errors:
        raise errors[0]
    return [outcomes[call] for call in takewhile(outcomes.__contains__, calls)]
