"""All that a seed brings to the loop. Each faculty leaves the agent as it is unless the seed's settings ask for it."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from gateway.discovery import selecting, skills
from gateway.forge import faculty as forge
from gateway.knowledge import citing
from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Turn
from gateway.mcp import servers
from gateway.memory import keeping, recall, summaries
from gateway.mind import reflection, tone
from gateway.running import context, files
from gateway.running.tally import HISTORY, Tally
from gateway.running.toolbox import toolbox
from gateway.scene import Scene
from gateway.teams import personas
from gateway.toolkit import messaging

log = logging.getLogger(__name__)


def _tools(scene: Scene, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return replace(prompt, tools=list((await toolbox(scene)).values()))

    return agent.with_source(source)


FACULTIES: Mapping[str, Callable[[Scene, Agent], Agent]] = {
    "MCP servers": servers.equip,
    "tools": _tools,
    "discovery": selecting.equip,
    "instructions": context.persona,
    "skills": skills.equip,
    "personas": personas.equip,
    "personality": tone.equip,
    "knowledge": citing.equip,
    "summary": summaries.equip,
    "memory": recall.equip,
    "situation": context.situation,
    "messaging": messaging.equip,
    "forge": forge.equip,
    "files": files.equip,
}
"""In the order in which they add to the prompt, by the names that a turn's trace shows."""

REFLECTIONS: Sequence[Callable[[Scene, Turn], Awaitable[None]]] = (reflection.reflect, keeping.reflect)
"""They run after the answer is stored, and before the conversation's next turn."""


def equip(scene: Scene, agent: Agent) -> Agent:
    tally = Tally(scene)
    agent = tally.mark(agent, HISTORY)
    for name, faculty in FACULTIES.items():
        equipped = faculty(scene, agent)
        agent = equipped if equipped.sources == agent.sources else tally.mark(equipped, name)
    return tally.close(agent)


async def reflect(scene: Scene, turn: Turn) -> None:
    for look_back in REFLECTIONS:
        try:
            await look_back(scene, turn)
        except Exception:  # the turn has been answered, and stays so
            log.exception("Looking back on the turn %s failed", turn.id)
