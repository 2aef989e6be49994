"""The tools that a turn may call just now."""

from collections.abc import Mapping

from gateway.core.tool.definition import Tool
from gateway.features.registry import hooks
from gateway.runtime.context import TurnContext

Tools = Mapping[str, Tool]

_CHANGES = hooks(lambda feature: feature.toolset)


async def toolset(ctx: TurnContext) -> Tools:
    seed = ctx.runtime.project.seeds.get(ctx.seed.id, ctx.seed)  # a server's tools can change during a turn
    tools = seed.tools
    for change in _CHANGES:
        tools = await change(ctx, tools)
    return tools
