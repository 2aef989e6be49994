"""One use of a forged tool: it runs, its output is checked, and the outcome counts."""

import json
from dataclasses import replace

from pydantic import JsonValue

from gateway.core.tool.execution import Result, outcome_unknown
from gateway.core.tool.signature import Arguments
from gateway.features.forge import lifecycle, promotion
from gateway.features.forge.cache import open_forge_cache
from gateway.features.forge.definition import Compose, Definition, Sandbox
from gateway.features.forge.schemas import output_faults
from gateway.features.forge.scripts import script_of
from gateway.features.forge.steps import StepFailed, run_steps
from gateway.runtime.context import BuiltInContext
from gateway.security.sandbox.pool import CutOff, ScriptFailed


async def use(id: str, definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
    ctx = context.turn_context
    began = ctx.clock.monotonic()
    result = await _checked(definition, arguments, context)
    succeeded, seconds = result.ending == "done", ctx.clock.monotonic() - began
    tool = await ctx.store.write_until_stored(
        lifecycle.count_use, id, ctx.seed.id, ctx.requester.id, succeeded, seconds
    )
    if succeeded and tool and promotion.has_earned_it(ctx, tool):
        ctx.spawn(promotion.consider(ctx, id))
    return replace(result, untrusted=context.untrusted)  # a steered model could have it spell out anything


async def _checked(definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
    try:
        output = await _output(definition, arguments, context)
    except (ScriptFailed, StepFailed) as error:
        if isinstance(error, CutOff) and "fetch" in definition.allowlist:
            return outcome_unknown(str(error))
        return Result(f"Error: `{definition.name}` failed: {error}", "failed")
    if definition.output_schema and (faults := await output_faults(definition, output)):
        return Result(
            f"Error: `{definition.name}` ran, but its output breaks its schema: {'; '.join(faults)}", "failed"
        )
    return Result(_as_text(output))


async def _output(definition: Definition, arguments: Arguments, context: BuiltInContext) -> JsonValue:
    implementation, ctx = definition.implementation, context.turn_context
    if isinstance(implementation, Compose):
        return await run_steps(implementation, arguments, context)
    assert isinstance(implementation, Sandbox)
    return await (await ctx.resource(open_forge_cache)).sandboxes.run(script_of(ctx, implementation), arguments)


def _as_text(output: JsonValue) -> str:
    """Text stays bare, unless a later step would then read it as JSON of another type."""
    if isinstance(output, str) and output:
        try:
            json.loads(output)
        except (ValueError, RecursionError):
            return output
    return json.dumps(output, ensure_ascii=False, separators=(",", ":"))
