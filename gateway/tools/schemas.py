"""Tools that come with a JSON Schema in place of annotations."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from itertools import islice
from typing import Any

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry

from gateway.tools.signature import Arguments, BadArguments, Signature

PATTERN_TIMEOUT = 0.05
MOST_CPU_SECONDS = 0.5
_deadline: ContextVar[float] = ContextVar("deadline")


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    """A stranger's pattern could otherwise backtrack for hours."""
    if isinstance(value, str) and not regex.search(pattern, value, timeout=PATTERN_TIMEOUT):
        yield ValidationError(f"it does not match {pattern}")


def _unique_items(_: object, wanted: bool, value: object, __: object) -> Iterator[ValidationError]:
    """jsonschema compares every pair of objects."""
    if wanted and isinstance(value, list) and len({json.dumps(item, sort_keys=True) for item in value}) < len(value):
        yield ValidationError("it holds the same item twice")


def _timed(keyword: Callable[..., object]) -> Callable[..., object]:
    """A few references can make a small schema take for ever."""

    def check(*arguments: object) -> object:
        if time.thread_time() > _deadline.get():
            raise TimeoutError
        return keyword(*arguments)

    return check


class Schema:
    """Raises ValueError for a faulty schema. A reference to another document is never fetched."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        try:
            dialect.check_schema(dict(schema), format_checker=None)  # type: ignore[call-arg]
        except SchemaError as error:
            raise ValueError(f"it is not a valid JSON Schema: {error.message[:200]}") from None
        keywords: dict[str, Any] = dialect.VALIDATORS | {"pattern": _pattern, "uniqueItems": _unique_items}
        timed = {name: _timed(keyword) for name, keyword in keywords.items()}
        checker = validators.extend(dialect, timed)  # type: ignore[no-untyped-call]
        self._validator = checker(schema, registry=Registry())

    def faults(self, value: object) -> list[str]:
        _deadline.set(time.thread_time() + MOST_CPU_SECONDS)
        try:
            errors = list(islice(self._validator.iter_errors(value), 10))
        except Exception as error:  # a dead or endless reference, or too much work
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
