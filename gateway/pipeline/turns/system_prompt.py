"""What every seed is told: who it is, and when and with whom it talks."""

import re

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.notes import Note
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.core.people import Actor
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Runtime


def persona(ctx: TurnContext, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        settings = ctx.seed.settings
        name = f"Your name is {settings.name}.\n" if settings.name else ""
        return prompt.instruct(ctx.runtime.secrets.mask(name + settings.instructions))

    return agent.with_source(source)


def situation(ctx: TurnContext, agent: Agent) -> Agent:
    """The time is read once, so that each step's prompt begins with the one before it."""
    runtime = ctx.runtime
    now = Note(
        f"The time is {runtime.project.local_time(ctx.clock.now()):%A %Y-%m-%d %H:%M %Z}.", key="time", status=True
    )

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        prompt = prompt.with_notes([now])
        if ctx.run:
            return prompt
        if ctx.shared:
            return prompt.instruct("This is a group chat: each message starts with its author's name in brackets.")
        return prompt.note(f"You are talking with {speaker(runtime, turn.requester)}.")

    return agent.with_source(source)


def speaker(runtime: Runtime, actor: Actor) -> str:
    """People choose their own display names, so one is cut down to what cannot pass for an instruction or a label."""
    if actor.id in runtime.project.people:
        return runtime.project.people.key(actor.id)
    return re.sub(r"[^\w .'-]", "", actor.name)[:32].strip() or actor.user
