"""All that a seed brings to the loop. Each middleware does nothing unless the seed's settings ask for it."""

import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.features.registry import FEATURES, hooks
from gateway.pipeline.turns import files, system_prompt
from gateway.pipeline.turns.prompt_stats import HISTORY, PromptStats
from gateway.pipeline.turns.toolset import toolset
from gateway.runtime.context import TurnContext

log = logging.getLogger(__name__)


def _tools(ctx: TurnContext, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return replace(prompt, tools=list((await toolset(ctx)).values()))

    return agent.with_source(source)


MIDDLEWARE: Sequence[tuple[int, str, Callable[[TurnContext, Agent], Agent]]] = sorted(
    [
        (20, "tools", _tools),
        (40, "instructions", system_prompt.persona),
        (110, "situation", system_prompt.situation),
        (140, "files", files.apply),
        *((order, name, feature.load(apply)) for feature in FEATURES for order, name, apply in feature.middleware),
    ]
)

AFTER_TURN: Sequence[Callable[[TurnContext, Turn], Awaitable[None]]] = hooks(lambda feature: feature.after_turn)
"""They run after the answer is stored, and before the conversation's next turn."""


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    stats = PromptStats(ctx)
    agent = stats.mark(agent, HISTORY)
    for _, name, middleware in MIDDLEWARE:
        applied = middleware(ctx, agent)
        agent = applied if applied.sources == agent.sources else stats.mark(applied, name)
    return stats.close(agent)


async def reflect(ctx: TurnContext, turn: Turn) -> None:
    for hook in AFTER_TURN:
        try:
            await hook(ctx, turn)
        except Exception:  # the turn has been answered, and stays so
            log.exception("A hook failed after the turn %s", turn.id)
