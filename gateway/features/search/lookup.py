"""Context that is looked up once in a turn, however many steps the turn takes."""

from dataclasses import replace

from gateway.agent.loop.agent import ContextSource
from gateway.agent.loop.notes import Note
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn


def once_a_turn(source: ContextSource) -> ContextSource:
    """For a source that only adds notes."""
    added: tuple[Note, ...] | None = None

    async def once(turn: Turn, prompt: Prompt) -> Prompt:
        nonlocal added
        if added is None:
            added = (await source(turn, replace(prompt, notes=()))).notes
        return replace(prompt, notes=(*prompt.notes, *added))

    return once
