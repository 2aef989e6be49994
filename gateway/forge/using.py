"""One use of a forged tool: it runs, its output is checked, and the outcome counts."""

import json
from dataclasses import replace

from pydantic import JsonValue

from gateway.forge import changes, promotion
from gateway.forge.definition import Compose, Definition, Sandbox
from gateway.forge.scripts import script_of
from gateway.forge.shapes import output_faults
from gateway.forge.smithy import open_smithy
from gateway.forge.steps import StepFailed, run_steps
from gateway.sandbox.pool import CutOff, ScriptFailed
from gateway.scene import BuiltInContext
from gateway.tools.running import Result, outcome_unknown
from gateway.tools.signature import Arguments


async def use(id: str, definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
    scene, runtime = context.scene, context.scene.runtime
    began = runtime.clock.monotonic()
    result = await _checked(definition, arguments, context)
    succeeded, seconds = result.ending == "done", runtime.clock.monotonic() - began
    tool = await runtime.store.insist(changes.count_use, id, scene.seed.id, scene.requester.id, succeeded, seconds)
    if succeeded and tool and promotion.has_earned_it(scene, tool):
        runtime.spawn(promotion.consider(scene, id))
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
    implementation, scene = definition.implementation, context.scene
    if isinstance(implementation, Compose):
        return await run_steps(implementation, arguments, context)
    assert isinstance(implementation, Sandbox)
    return await (await scene.runtime.part(open_smithy)).sandboxes.run(script_of(scene, implementation), arguments)


def _as_text(output: JsonValue) -> str:
    """Text stays bare, unless a later step would then read it as JSON of another type."""
    if isinstance(output, str) and output:
        try:
            json.loads(output)
        except (ValueError, RecursionError):
            return output
    return json.dumps(output, ensure_ascii=False, separators=(",", ":"))
