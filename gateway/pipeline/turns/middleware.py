"""All that a seed brings to the loop. Each middleware does nothing unless the seed's settings ask for it."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.features.builtin_tools import messaging
from gateway.features.cognition import reflection, tone
from gateway.features.discovery import selection, skills
from gateway.features.forge import middleware as forge
from gateway.features.knowledge import citations
from gateway.features.mcp import servers
from gateway.features.memory import recall, recording, summaries
from gateway.features.teams import personas
from gateway.pipeline.turns import files, system_prompt
from gateway.pipeline.turns.prompt_stats import HISTORY, PromptStats
from gateway.pipeline.turns.toolset import toolset
from gateway.runtime.context import TurnContext

log = logging.getLogger(__name__)


def _tools(ctx: TurnContext, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return replace(prompt, tools=list((await toolset(ctx)).values()))

    return agent.with_source(source)


MIDDLEWARE: Mapping[str, Callable[[TurnContext, Agent], Agent]] = {
    "MCP servers": servers.apply,
    "tools": _tools,
    "discovery": selection.apply,
    "instructions": system_prompt.persona,
    "skills": skills.apply,
    "personas": personas.apply,
    "personality": tone.apply,
    "knowledge": citations.apply,
    "summary": summaries.apply,
    "memory": recall.apply,
    "situation": system_prompt.situation,
    "messaging": messaging.apply,
    "forge": forge.apply,
    "files": files.apply,
}
"""In the order in which they add to the prompt, by the names that a turn's trace shows."""

AFTER_TURN: Sequence[Callable[[TurnContext, Turn], Awaitable[None]]] = (reflection.reflect, recording.reflect)
"""They run after the answer is stored, and before the conversation's next turn."""


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    stats = PromptStats(ctx)
    agent = stats.mark(agent, HISTORY)
    for name, middleware in MIDDLEWARE.items():
        applied = middleware(ctx, agent)
        agent = applied if applied.sources == agent.sources else stats.mark(applied, name)
    return stats.close(agent)


async def reflect(ctx: TurnContext, turn: Turn) -> None:
    for look_back in AFTER_TURN:
        try:
            await look_back(ctx, turn)
        except Exception:  # the turn has been answered, and stays so
            log.exception("Looking back on the turn %s failed", turn.id)
