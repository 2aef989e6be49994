"""A forged tool's two schemas. A model wrote them, so they may not use what makes validation run without end."""

import functools
import json

from pydantic import JsonValue

from gateway.core.tool.schemas import Schema, SchemaSignature, entries
from gateway.features.forge.definition import Definition

LONGEST_SCHEMA = 10_000
_UNBOUNDED = ("patternProperties", "$schema")


def schema_fault(definition: Definition) -> str | None:
    for name, schema in (("inputSchema", definition.input_schema), ("outputSchema", definition.output_schema)):
        if len(json.dumps(schema)) > LONGEST_SCHEMA:
            return f"`{name}` is longer than {LONGEST_SCHEMA:,} characters."
        if refused := next((key for key, _ in entries(_plain(schema)) if key in _UNBOUNDED), None):
            return f"`{name}` uses `{refused}`, which a forged tool may not. Leave it out."
        try:
            Schema(_plain(schema))
        except (ValueError, RecursionError) as error:
            return f"`{name}` cannot be used: {error}."
    if definition.input_schema.get("type", "object") != "object":
        return '`inputSchema` describes named arguments, so its type must be "object".'
    return None


def signature_of(definition: Definition) -> SchemaSignature:
    return _signature(definition.description, json.dumps(_plain(definition.input_schema)))


async def output_faults(definition: Definition, output: JsonValue) -> list[str]:
    return await _schema(json.dumps(_plain(definition.output_schema))).check(output)


def _plain(schema: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """All are read in one dialect."""
    return {key: value for key, value in schema.items() if key != "$schema"}


# Checking a schema takes milliseconds, and a conversation's tools are gathered at every step.


@functools.lru_cache(maxsize=1024)
def _signature(description: str, schema: str) -> SchemaSignature:
    return SchemaSignature(description, json.loads(schema))


@functools.lru_cache(maxsize=1024)
def _schema(schema: str) -> Schema:
    return Schema(json.loads(schema))
