"""Schemas that would take for ever are given up on, and ordinary uses of the same keywords still work."""

import pytest

from gateway.core.tool.schemas import Schema

SLOW, NEARLY = "^([a-z0-9]+[-_.]?)+$", "a" * 60 + " "
DRAFT = "http://json-schema.org/draft-07/schema#"
FORKS = {f"n{n}": {"$ref": f"#/$defs/n{n + 1}", "$dynamicRef": f"#/$defs/n{n + 1}"} for n in range(60)} | {"n60": {}}
COSTLY = {
    "patternProperties": ({"patternProperties": {SLOW: {}}}, {NEARLY: 1}),
    "another dialect": ({"properties": {"a": {"$schema": DRAFT, "pattern": SLOW}}}, {"a": NEARLY}),
    "unevaluated": ({"unevaluatedProperties": False, "$ref": "#/$defs/n0", "$defs": FORKS}, {"a": 1}),
    "references": ({"$ref": "#/$defs/n0", "$defs": FORKS}, {}),
}


@pytest.mark.parametrize(("schema", "value"), COSTLY.values(), ids=COSTLY)
async def test_a_costly_schema_is_given_up_on(schema, value):
    (fault,) = await Schema(schema).check(value)
    assert "takes too long" in fault


async def test_a_reference_to_the_root_keeps_the_time_limit():
    schema = {"$schema": DRAFT, "properties": {"next": {"$ref": "#"}, "name": {"pattern": SLOW}}}
    assert await Schema(schema).check({"next": {"name": NEARLY}})


async def test_pattern_properties_are_applied():
    schema = Schema({"patternProperties": {"^x-": {"type": "string"}}, "additionalProperties": False})
    assert await schema.check({"x-team": "red"}) == []
    assert len(await schema.check({"x-team": 1, "other": "red"})) == 2
