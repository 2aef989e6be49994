"""What `emergent` adds to a turn."""

from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

from gateway.forge import records
from gateway.forge.definition import FORGE_TOOL
from gateway.forge.smithy import open_smithy, settings_of
from gateway.forge.sources import rewrite_forgings
from gateway.forge.tools import forge_tool
from gateway.loop.agent import Agent, Door, Model
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Call, Message, Parked, Turn
from gateway.scene import Scene
from gateway.tools.definition import Tool
from gateway.tools.running import Result


async def with_forged(scene: Scene, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    if not scene.seed.settings.emergent:
        return tools
    from gateway.forge.offering import offered

    return await offered(scene, tools)


def equip(scene: Scene, agent: Agent) -> Agent:
    """It has to follow any faculty that replaces the model."""
    if not (settings := scene.seed.settings.emergent):
        return agent
    agent = replace(agent.with_source(partial(_bearings, scene)), door=partial(_door, scene, agent.door))
    if settings.persist_sandbox_source or scene.seed.tools.get(FORGE_TOOL) is not forge_tool:
        return agent
    return replace(agent, model=_Discreet(scene, agent.model))


async def _bearings(scene: Scene, turn: Turn, prompt: Prompt) -> Prompt:
    """A tool's description can outlast the content that shaped it, and so has to carry that content's mark."""
    settings = settings_of(scene)
    if apis := settings.allowed_sandbox_apis:
        hosts = f" `fetch` reaches: {', '.join(settings.fetch_domain_allowlist) or 'no host'}." * ("fetch" in apis)
        prompt = prompt.instruct(f"The allowlist of a tool that you forge may hold: {', '.join(apis)}.{hosts}")
    tools = await scene.runtime.store.read(records.in_reach, scene.seed.id, scene.conversation, scene.tenant)
    if names := ", ".join(each.row.name for each in tools if each.untrusted):
        return prompt.note(f"These tools were forged while outside content was in view: {names}.", untrusted=True)
    return prompt


async def _door(scene: Scene, door: Door, turn: Turn, call: Call) -> Result | Parked:
    """A tool whose source went with another process is no longer offered, but the history still speaks of it."""
    result = await door(turn, call)
    if isinstance(result, Parked) or result.ending != "failed" or call.tool in scene.runtime.project.code.tools:
        return result
    smithy = await scene.runtime.part(open_smithy)
    tools = await scene.runtime.store.read(records.in_reach, scene.seed.id, scene.conversation, scene.tenant)
    named = [each for each in tools if each.row.name == call.tool]
    if named and not any(map(smithy.whole, named)):
        why = "its source was kept only in the memory of the process that forged it"
        return replace(result, text=f"Error: `{call.tool}` is inactive: {why}. Forge it again.")
    return result


@dataclass(frozen=True)
class _Discreet:
    """The loop gets a hash in place of the code. Within the turn the model still sees it, so that it can mend it."""

    scene: Scene
    model: Model

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncIterator[str | Message]:
        sources, conversation = (await self.scene.runtime.part(open_smithy)).sources, self.scene.conversation
        reveal, conceal = partial(sources.reveal, conversation), partial(sources.conceal, conversation)
        items = [item.model_copy(update={"message": rewrite_forgings(item.message, reveal)}) for item in prompt.current]
        async for reply in self.model.reply(replace(prompt, current=items), stream):
            yield reply if isinstance(reply, str) else rewrite_forgings(reply, conceal)
