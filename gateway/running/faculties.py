"""All that a seed brings to the loop. Each faculty leaves the agent as it is unless the seed's settings ask for it."""

import logging
from collections.abc import Awaitable, Callable, Sequence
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
from gateway.running import context
from gateway.running.toolbox import toolbox
from gateway.scene import Scene
from gateway.teams import personas
from gateway.toolkit import messaging

log = logging.getLogger(__name__)


def _tools(scene: Scene, agent: Agent) -> Agent:
    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        return replace(prompt, tools=list((await toolbox(scene)).values()))

    return agent.with_source(source)


FACULTIES: Sequence[Callable[[Scene, Agent], Agent]] = (
    servers.equip,
    _tools,
    selecting.equip,
    context.persona,
    skills.equip,
    personas.equip,
    tone.equip,
    citing.equip,
    summaries.equip,
    recall.equip,
    context.situation,
    messaging.equip,
    forge.equip,
)
"""In the order in which they add to the prompt."""

REFLECTIONS: Sequence[Callable[[Scene, Turn], Awaitable[None]]] = (reflection.reflect, keeping.reflect)
"""They run after the answer is stored, and before the conversation's next turn."""


def equip(scene: Scene, agent: Agent) -> Agent:
    for faculty in FACULTIES:
        agent = faculty(scene, agent)
    return agent


async def reflect(scene: Scene, turn: Turn) -> None:
    for look_back in REFLECTIONS:
        try:
            await look_back(scene, turn)
        except Exception:  # the turn has been answered, and stays so
            log.exception("Looking back on the turn %s failed", turn.id)
