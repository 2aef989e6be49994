"""`read_skill` and `discover_capabilities`."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from gateway.agent.skills.skill import cut
from gateway.core.settings import suggest
from gateway.core.tool.definition import Tool, ToolError, confined, tool
from gateway.features.discovery.capabilities import Capability, candidates_among, is_on
from gateway.runtime.context import BuiltInContext, TurnContext

LONGEST_DESCRIPTION = 300


@confined
@tool(read_only=True)
async def read_skill(name: str, context: BuiltInContext, file: str | None = None) -> str:
    """Open one of your skills, to follow its instructions.

    Args:
        file: Only for a further .md or .txt file that the instructions refer to: its path in the skill.
    """
    skills = context.turn_context.seed.skills.for_model
    if not (skill := skills.get(name)):
        raise ToolError(f"you have no skill of that name. {suggest(name, skills, 'skills')}")
    try:
        return await asyncio.to_thread(skill.companion, file) if file else skill.section
    except ValueError as error:
        raise ToolError(f"that file {error}.") from None


@confined
@tool(read_only=True)
async def discover_capabilities(
    query: str, context: BuiltInContext, kind: Literal["any", "tool", "skill"] = "any", category: str | None = None
) -> dict[str, object]:
    """Search your other tools and skills by what you need done. You can then call the tools that it finds."""
    from gateway.features.discovery.finder import finder

    def is_wanted(capability: Capability) -> bool:
        return kind in ("any", capability.kind) and (not category or category.lower() == capability.group)

    ctx = context.turn_context
    tools = candidates_among(ctx, context.tools.values()).findable
    found = await finder(ctx, tools, list(ctx.seed.skills.for_model.values()))
    matches = await found.search(query, ctx.seed.settings.discovery.profile.tier1_top_k, is_wanted)
    capabilities = [
        {
            "id": each.id,
            "name": each.name,
            "kind": each.kind,
            "description": cut(each.description, LONGEST_DESCRIPTION),
            "category": each.category,
            "relevance": round(relevance, 2),
            "available": True,
        }
        for each, relevance in matches
    ]
    return {"capabilities": capabilities, "totalIndexed": len(found.index.capabilities)}


# Under `auto`, whether a seed has it depends on how many tools its servers and its conversation have just then.
_DISCOVER = replace(discover_capabilities, unlisted=True)

TOOLS = (read_skill, _DISCOVER)


async def with_meta_tool(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    is_ours = _DISCOVER.name in ctx.project.code.built_ins
    if is_ours and ctx.seed.settings.discovery.register_meta_tool and is_on(ctx, tools.values()):
        return {_DISCOVER.name: _DISCOVER, **tools}
    return tools
