"""Tools that come with a JSON Schema in place of annotations."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry

from gateway.tools.signature import Arguments, BadArguments, Signature

PATTERN_TIMEOUT = 0.05


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    """A stranger's pattern could otherwise backtrack for hours."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_TIMEOUT):
        yield ValidationError(f"it does not match {pattern}")


class Schema:
    """Raises ValueError for a faulty schema. A reference to another document is never fetched."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        try:
            dialect.check_schema(dict(schema), format_checker=None)
        except SchemaError as error:
            raise ValueError(f"it is not a valid JSON Schema: {error.message[:200]}") from None
        checker = validators.extend(dialect, {"pattern": _pattern})  # type: ignore[no-untyped-call]
        self._validator = checker(schema, registry=Registry())

    def faults(self, value: object) -> list[str]:
        try:
            errors = list(islice(self._validator.iter_errors(value), 10))
        except Exception as error:  # a dead or endless reference, or a slow pattern
            return [f"the schema cannot be applied ({type(error).__name__})"]
        return [": ".join(filter(None, (".".join(map(str, e.path)), e.message[:300]))) for e in errors]


class SchemaSignature(Signature):
    """For a function of `(arguments, context)`."""

    def __init__(self, description: str, schema: Mapping[str, Any]) -> None:
        self.description, self.schema = description, {"type": "object", "properties": {}, **schema}
        self.hidden_parameter, self.takes_subclass = "context", True
        self._schema = Schema(self.schema)

    def validate(self, given: Mapping[str, object]) -> Arguments:
        properties = self.schema["properties"].items()
        shapes = {name: shape for name, shape in properties if isinstance(shape, dict)}
        defaults = {name: shape["default"] for name, shape in shapes.items() if shape.get("default") is not None}
        try:
            arguments: Arguments = json.loads(json.dumps(defaults | dict(given), allow_nan=False))
        except (ValueError, TypeError) as error:
            raise BadArguments(str(error)) from None
        if faults := self._schema.faults(arguments):
            raise BadArguments("; ".join(faults))
        return arguments

    def keywords(self, arguments: Arguments) -> dict[str, Any]:
        return {"arguments": arguments}
