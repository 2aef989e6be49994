"""Arguments that a model wrote as strings."""

import json

import pytest

from gateway.core.tool.definition import Tool, tool
from gateway.core.tool.schemas import SchemaSignature
from gateway.security.guard.validation import resolve
from tests.gateway.core.tool.test_running import CONTEXT

INTEGERS = {"type": "array", "items": {"type": "integer"}}
TREE = {"type": "array", "items": {"$ref": "#/$defs/tree"}}


async def read(shape, value):
    schema = {"properties": {"x": shape}, "$defs": {"ids": INTEGERS, "tree": TREE}}
    remote = Tool(lambda arguments, context: None, "remote", SchemaSignature("", schema))
    resolved = await resolve({"remote": remote}, "remote", json.dumps({"x": value}), CONTEXT)
    return resolved if isinstance(resolved, str) else resolved[1]["x"]


@pytest.mark.parametrize(
    ("shape", "written", "meant"),
    [
        ({"type": "integer"}, "900", 900),
        ({"type": "integer"}, "9.0", 9),
        ({"type": "number"}, " -1.5", -1.5),
        ({"type": "boolean"}, "False", False),
        ({"enum": [1, 2]}, "2", 2),
        ({"anyOf": [{"$ref": "#/$defs/ids"}, {"type": "null"}]}, '["1", 2]', [1, 2]),
        ({"type": ["integer", "null"]}, "null", None),
        (INTEGERS, ["1"], [1]),
        ({"type": "object", "properties": {"ids": INTEGERS}}, '{"ids": "[1]", "b": "2"}', {"ids": [1], "b": "2"}),
        ({"type": "string"}, "[1]", "[1]"),
        ({"type": ["string", "integer"]}, "7", "7"),
        ({"anyOf": [{}, {"type": "integer"}]}, "7", "7"),
    ],
)
async def test_a_string_is_read_as_the_schema_says(shape, written, meant):
    assert repr(await read(shape, written)) == repr(meant)


@pytest.mark.parametrize(
    ("shape", "written"),
    [
        ({"type": "integer"}, "true"),
        ({"type": "integer"}, "1.5"),
        ({"type": "number"}, "NaN"),
        ({"type": "number"}, "1,000"),
        ({"type": "boolean"}, "1"),
        (INTEGERS, "1"),
        ({"type": "array"}, r'["\ud800"]'),
        (TREE, "[" * 100 + "]" * 100),
        pytest.param(TREE, "[" * 5000 + "]" * 5000, id="very deep"),
    ],
)
async def test_nothing_is_guessed_and_the_limits_still_hold(shape, written):
    assert "did not run" in await read(shape, written)


async def test_a_python_tool_gets_the_same():
    @tool
    def count(codes: list[int], note: str):
        """Count."""

    _, arguments = await resolve({"count": count}, "count", json.dumps({"codes": "[1]", "note": "[1]"}), CONTEXT)
    assert arguments == {"codes": [1], "note": "[1]"}
