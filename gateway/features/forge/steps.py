"""Compose mode: each step is a call of its own, through the tool executor. One that has run is never run again."""

import json
from collections.abc import Mapping

from pydantic import JsonValue, TypeAdapter

from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import without_edit
from gateway.core.tool.signature import Arguments
from gateway.features.forge.definition import Compose, Step
from gateway.features.forge.references import Absent, Known
from gateway.runtime.context import BuiltInContext

_JSON: TypeAdapter[JsonValue] = TypeAdapter(JsonValue, config={"allow_inf_nan": False})


class StepFailed(Exception):
    def __init__(self, step: Step, why: str) -> None:
        super().__init__(f"the step `{step.name}` ({step.tool}) failed, and no later one ran. {why}")


async def run_steps(compose: Compose, input: Mapping[str, JsonValue], context: BuiltInContext) -> JsonValue:
    outputs: list[JsonValue | Absent] = []
    output: JsonValue = None
    for index, step in enumerate(compose.steps):
        output = await run_step(str(index), step, Known(input, outputs).fill(step.input_mapping), context)
        outputs.append(output)
    return output


async def run_step(key: str, step: Step, arguments: Arguments, context: BuiltInContext) -> JsonValue:
    result = await context.subcalls.call(key, step.tool, json.dumps(arguments, ensure_ascii=False))
    if result.ending != "done":
        raise StepFailed(step, result.text)
    return _output(context.tools[step.tool], without_edit(result.text))


def _output(tool: Tool, text: str) -> JsonValue:
    """A result reaches us as text. It is JSON if it reads as such, but a tool that promises text may say "42"."""
    try:
        value = _JSON.validate_json(text)
    except ValueError:
        return text
    gives_text = getattr(tool.function, "__annotations__", {}).get("return") in (str, "str")
    return text if gives_text and not isinstance(value, dict | list) else value
