"""Tools that come with a JSON Schema in place of annotations.

A stranger may have written the schema, so applying it has a time limit, and is never done on the event loop.
"""

import asyncio
import json
import math
import signal
import time
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from itertools import islice
from typing import Any, NoReturn

import regex
from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry

from gateway.core.child_process import Unreadable, in_child, serve
from gateway.core.tool.numbers import out_of_range
from gateway.core.tool.signature import Arguments, BadArguments, Signature, refuse_any

PATTERN_TIMEOUT = 0.05
MOST_CPU_SECONDS = 0.5
CHILD_SECONDS = 30
MOST_REPEATS = 100_000
_REPEATS = regex.compile(r"\{\s*([0-9]{1,12})")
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


def entries(value: object) -> Iterator[tuple[str, object]]:
    """The keys and values of every object in a JSON value."""
    if isinstance(value, dict):
        yield from value.items()
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from entries(item)


def _escapes_timing(keyword: str, value: object) -> bool:
    """Whether `_timed` and `_pattern` could not stop it. `re` even keeps the interpreter's lock while it backtracks."""
    match keyword, value:
        case ("patternProperties" | "unevaluatedProperties" | "unevaluatedItems", _) | ("$schema", str()):
            return True
        case ("$ref" | "$dynamicRef" | "$recursiveRef", str(target)):  # a metaschema brings its own validator
            return not target.startswith("#")
        case "pattern", str(pattern):  # compiling writes repeats out
            return math.prod(int(count) or 1 for count in _REPEATS.findall(pattern)) > MOST_REPEATS
    return False


class Schema:
    """A JSON Schema. Raises ValueError for a faulty schema. A reference to another document is never fetched."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        dialect = validators.validator_for(schema, default=Draft202012Validator)
        try:
            dialect.check_schema(dict(schema), format_checker=None)  # type: ignore[call-arg]
        except SchemaError as error:
            raise ValueError(f"it is not a valid JSON Schema: {error.message[:200]}") from None
        keywords: dict[str, Any] = dialect.VALIDATORS | {"pattern": _pattern, "uniqueItems": _unique_items}
        timed = {name: _timed(keyword) for name, keyword in keywords.items()}
        checker = validators.extend(dialect, timed)  # type: ignore[no-untyped-call]
        # At a `$schema`, jsonschema goes back to that dialect's own validator, which has no time limit.
        plain = {key: value for key, value in schema.items() if key != "$schema"}
        self._schema, self._validator = dict(schema), checker(plain, registry=Registry())
        self._needs_child = any(_escapes_timing(*entry) for entry in entries(plain))

    async def check(self, value: object) -> list[str]:
        """The `faults`, found in a thread, or in a child process if only that can be stopped."""
        if not self._needs_child:
            return await asyncio.to_thread(self.faults, value)
        try:
            found = await in_child(__name__, json.dumps([self._schema, value]).encode(), seconds=CHILD_SECONDS)
        except Unreadable as error:
            return [f"the schema cannot be applied ({error})"]
        return list(json.loads(found))

    def faults(self, value: object) -> list[str]:
        _deadline.set(time.thread_time() + MOST_CPU_SECONDS)
        try:
            errors = list(islice(self._validator.iter_errors(value), 10))
        except TimeoutError:
            return ["the schema cannot be applied (it takes too long to check these values)"]
        except Exception as error:  # a dead or endless reference
            return [f"the schema cannot be applied ({type(error).__name__})"]
        return [": ".join(filter(None, (".".join(map(str, e.path)), e.message[:300]))) for e in errors]


class SchemaSignature(Signature):
    """A signature that a JSON Schema defines. For a function of `(arguments, context)`."""

    def __init__(self, description: str, schema: Mapping[str, Any]) -> None:
        self.description, self.schema = description, {"type": "object", "properties": {}, **schema}
        self.hidden_parameter, self.takes_subclass = "context", True
        self._schema = Schema(self.schema)

    def validate(self, given: Mapping[str, object]) -> Arguments:
        arguments = self._with_defaults(given)
        return _unless(self._schema.faults(arguments), arguments)

    async def check(self, given: Mapping[str, object]) -> Arguments:
        arguments = self._with_defaults(given)
        return _unless(await self._schema.check(arguments), arguments)

    def _with_defaults(self, given: Mapping[str, object]) -> Arguments:
        refuse_any(out_of_range(given))
        properties = self.schema["properties"].items()
        shapes = {name: shape for name, shape in properties if isinstance(shape, dict)}
        defaults = {name: shape["default"] for name, shape in shapes.items() if shape.get("default") is not None}
        try:
            arguments: Arguments = json.loads(json.dumps(defaults | dict(given), allow_nan=False))
        except (ValueError, TypeError) as error:
            raise BadArguments(str(error)) from None
        return arguments

    def keywords(self, arguments: Arguments) -> dict[str, Any]:
        return {"arguments": arguments}


def _unless(faults: list[str], arguments: Arguments) -> Arguments:
    if faults:
        raise BadArguments(*faults)
    return arguments


def _faults_in_child(request: bytes) -> bytes:
    def give_up(*_: object) -> NoReturn:
        raise TimeoutError

    schema, value = json.loads(request)
    checked = Schema(schema)
    signal.signal(signal.SIGPROF, give_up)  # a signal does interrupt `re`
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
    faults = checked.faults(value)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return json.dumps(faults).encode()


if __name__ == "__main__":
    serve(_faults_in_child)
