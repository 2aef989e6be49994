"""The tools that a turn may call just now."""

from collections.abc import Mapping

from gateway.core.tool.definition import Tool
from gateway.features.discovery.tools import with_meta_tool
from gateway.features.forge.middleware import with_forged
from gateway.features.proactive.schedules.tools import SCHEDULING
from gateway.runtime.context import TurnContext

Tools = Mapping[str, Tool]


async def toolset(ctx: TurnContext) -> Tools:
    seed = ctx.runtime.project.seeds.get(ctx.seed.id, ctx.seed)  # a server's tools can change during a turn
    tools = seed.tools
    if ctx.run:  # it must not schedule more
        built_in = SCHEDULING & ctx.runtime.project.code.built_ins.keys()
        tools = {name: tool for name, tool in tools.items() if name not in built_in}
    return with_meta_tool(ctx, await with_forged(ctx, tools))
