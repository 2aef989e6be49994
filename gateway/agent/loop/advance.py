"""The loop. Fresh and resumed turns take the same way through it."""

from collections.abc import AsyncGenerator

from gateway.agent.loop.agent import Agent, ModelDown
from gateway.agent.loop.batches import next_batch, run_batch
from gateway.agent.loop.events import Answered, Calling, Event, GaveUp, Text, Waiting
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Item, Turn


async def advance(turn: Turn, agent: Agent) -> AsyncGenerator[Event]:
    """Take a turn as far as it can go: to its answer, or to a call that has to wait."""
    while turn.answer is None:
        if calls := await next_batch(turn, agent):
            for call in calls:
                yield Calling(turn, call)
            turn = await run_batch(turn, calls, agent)
            if turn.deferred:
                yield Waiting(turn, turn.deferred.approval)
                return
        elif turn.steps >= agent.max_steps:
            yield GaveUp(turn, "step_limit", {"steps": agent.max_steps}, advice="try_smaller")
            return
        else:
            turn = await agent.steer(turn) if agent.steer else turn
            prompt = Prompt("", agent.history, turn.items, agent.tools)
            for source in agent.sources:
                prompt = await source(turn, prompt)
            prompt = prompt.settled()
            turn = turn.replace(items=prompt.current, speakers=turn.speakers | prompt.speakers)
            recalled = frozenset(speaker for note in prompt.notes for speaker in note.speakers)
            try:
                async for reply in agent.model.reply(prompt, agent.stream):
                    if isinstance(reply, str):
                        yield Text(turn, reply)
                    else:
                        turn = turn.add(Item(message=reply, untrusted=prompt.untrusted, speakers=recalled))
            except ModelDown as error:
                yield GaveUp.after(turn, error)
                return
    yield Answered(turn, without_reasoning(turn.answer))
