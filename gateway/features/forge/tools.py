"""`forge_tool`. Commands load this module too, so the work itself is imported on first use."""

from collections.abc import Mapping
from typing import Any

from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments, BadArguments, Signature
from gateway.features.forge.definition import CATEGORY, FORGE_TOOL, MALFORMED, Definition
from gateway.runtime.context import BuiltInContext

_DESCRIPTION = (
    "Make a new tool, when none of yours can do the job. It is tested and reviewed, and if it passes you can call it "
    "from your next step on. In compose mode it calls your existing tools in order, and gives the last one's "
    "output. In sandbox mode it is JavaScript with no modules, timers, eval, network or files, beyond its allowlist."
)
_STEP = {
    "name": {"type": "string"},
    "tool": {"type": "string"},
    "inputMapping": {
        "type": "object",
        "description": "The tool's arguments. A text may be, or hold, a reference: $input, $prev or $steps[N] "
        "(from 0), each with an optional path, as in $input.city.",
    },
}
_IMPLEMENTATION = {
    "mode": {"type": "string", "enum": ["compose", "sandbox"]},
    "steps": {
        "type": "array",
        "description": "For compose mode.",
        "items": {"type": "object", "properties": _STEP, "required": ["tool"]},
    },
    "code": {
        "type": "string",
        "description": "For sandbox mode. It defines `function execute(input)`, which may be async and returns JSON.",
    },
    "allowlist": {
        "type": "array",
        "description": "For sandbox mode: the APIs that the code needs, usually none.",
        "items": {"type": "string", "enum": ["fetch", "fs.readFile", "crypto"]},
    },
}
_CASE = {"input": {"type": "object"}, "expectedOutput": {"description": "The exact output. Leave it out if it varies."}}
_ARGUMENTS = {
    "name": {"type": "string", "description": "Letters, digits, _ and -."},
    "description": {"type": "string", "description": "What it does, and when to use it."},
    "inputSchema": {"type": "object", "description": "The JSON Schema of its arguments."},
    "outputSchema": {"type": "object", "description": "The JSON Schema of its output, which is checked at every use."},
    "implementation": {"type": "object", "properties": _IMPLEMENTATION, "required": ["mode"]},
    "testCases": {"type": "array", "items": {"type": "object", "properties": _CASE, "required": ["input"]}},
}


class _ForgingSignature(Signature):
    """The signature of `forge_tool`.

    The schema is written out, since the one that `Definition` would give has unions that some providers refuse.
    """

    def __init__(self) -> None:
        self.description, self.hidden_parameter, self.takes_subclass = _DESCRIPTION, "context", True
        self.schema = {"type": "object", "properties": _ARGUMENTS, "required": ["name", "implementation"]}

    def validate(self, given: Mapping[str, object]) -> Arguments:
        if MALFORMED in given:
            raise BadArguments(f"{given[MALFORMED]}. Send the whole call again")
        return Definition.read(given).written()

    def keywords(self, arguments: Arguments) -> dict[str, Any]:
        return {"definition": Definition.read(arguments)}


async def _forge(definition: Definition, context: BuiltInContext) -> Result:
    from gateway.features.forge.registration import forge

    return await forge(definition, context)


forge_tool = Tool(_forge, FORGE_TOOL, _ForgingSignature(), category=CATEGORY, confined=True, composite=True)
TOOLS = (forge_tool,)
