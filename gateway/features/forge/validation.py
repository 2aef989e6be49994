"""What a tool has to pass before it exists, whether a model wrote it or an operator brings it."""

import asyncio
from collections.abc import Mapping

from gateway.core.tool.definition import Tool
from gateway.features.forge.definition import Definition
from gateway.features.forge.judging import Verdict, review_creation
from gateway.features.forge.lifecycle import Rejected
from gateway.features.forge.schemas import schema_fault
from gateway.features.forge.test_cases import TestCaseRunner
from gateway.features.forge.toolset import incompatibility
from gateway.runtime.context import BuiltInContext, TurnContext


async def vet(
    ctx: TurnContext, definition: Definition, tools: Mapping[str, Tool], context: BuiltInContext | None = None
) -> Verdict:
    """The judge's approval, or else `Rejected`. What costs least is checked first."""
    if definition.name.lower() in map(str.lower, (*tools, *ctx.project.code.tools)):
        raise Rejected(f"There is a tool called `{definition.name}` already. Choose another name.")
    if fault := await asyncio.to_thread(schema_fault, definition) or incompatibility(ctx, definition, tools):
        raise Rejected(fault)
    results = await TestCaseRunner(ctx, definition, tools, context).run()
    verdict = await review_creation(ctx, definition, results)
    if not verdict["approved"]:
        raise Rejected(f"The judge did not approve it. {verdict['reasoning']}".strip(), verdict)
    return verdict
