"""What `emergent` adds to a turn."""

from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from gateway.agent.loop.agent import Agent, Model, ToolExecutor
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Call, Deferred, Message, Turn
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.features.forge import records
from gateway.features.forge.cache import open_forge_cache, settings_of
from gateway.features.forge.definition import FORGE_TOOL
from gateway.features.forge.tools import forge_tool
from gateway.runtime.context import TurnContext


async def with_forged(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    if not ctx.seed.settings.emergent:
        return tools
    from gateway.features.forge.toolset import offered

    return await offered(ctx, tools)


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    """It has to follow any middleware that replaces the model."""
    if not (settings := ctx.seed.settings.emergent):
        return agent
    agent = replace(agent.with_source(partial(_context_source, ctx)), executor=partial(_executor, ctx, agent.executor))
    if settings.persist_sandbox_source or ctx.seed.tools.get(FORGE_TOOL) is not forge_tool:
        return agent
    return replace(agent, model=_CodeRedactingModel(ctx, agent.model))


async def _context_source(ctx: TurnContext, turn: Turn, prompt: Prompt) -> Prompt:
    """A tool's description can outlast the content that shaped it, and so has to carry that content's mark."""
    settings = settings_of(ctx)
    if apis := settings.allowed_sandbox_apis:
        hosts = f" `fetch` reaches: {', '.join(settings.fetch_domain_allowlist) or 'no host'}." * ("fetch" in apis)
        prompt = prompt.instruct(f"The allowlist of a tool that you forge may hold: {', '.join(apis)}.{hosts}")
    tools = await ctx.store.read(records.in_reach, ctx.seed.id, ctx.conversation, ctx.tenant)
    if names := ", ".join(each.row.name for each in tools if each.untrusted):
        return prompt.note(f"These tools were forged while outside content was in view: {names}.", untrusted=True)
    return prompt


async def _executor(ctx: TurnContext, executor: ToolExecutor, turn: Turn, call: Call) -> Result | Deferred:
    """A tool whose source went with another process is no longer offered, but the history still speaks of it."""
    result = await executor(turn, call)
    if isinstance(result, Deferred) or result.ending != "failed" or call.tool in ctx.project.code.tools:
        return result
    cache = await ctx.resource(open_forge_cache)
    tools = await ctx.store.read(records.in_reach, ctx.seed.id, ctx.conversation, ctx.tenant)
    named = [each for each in tools if each.row.name == call.tool]
    if named and not any(map(cache.whole, named)):
        why = "its source was kept only in the memory of the process that forged it"
        return replace(result, text=f"Error: `{call.tool}` is inactive: {why}. Forge it again.")
    return result


@dataclass(frozen=True)
class _CodeRedactingModel:
    """A model wrapper that keeps source code out of storage.

    The loop gets a hash in place of the code. Within the turn the model still sees it, so that it can mend it.
    """

    ctx: TurnContext
    model: Model

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncIterator[str | Message]:
        sources, conversation = (await self.ctx.resource(open_forge_cache)).sources, self.ctx.conversation
        reveal, conceal = partial(sources.reveal, conversation), partial(sources.conceal, conversation)
        items = [item.model_copy(update={"message": _rewritten(item.message, reveal)}) for item in prompt.current]
        async for reply in self.model.reply(replace(prompt, current=items), stream):
            yield reply if isinstance(reply, str) else _rewritten(reply, conceal)


def _rewritten(message: Message, rewrite: Callable[[str], str]) -> Message:
    """The message, with other arguments in each of its calls to `forge_tool`."""
    if not message.get("tool_calls"):
        return message
    calls = []
    for call in message["tool_calls"]:
        function = call["function"]
        if function["name"] == FORGE_TOOL:
            function = function | {"arguments": rewrite(function["arguments"])}
        calls.append(call | {"function": function})
    return message | {"tool_calls": calls}
