"""A reviewer's edit: arguments as they are typed, in `name: value` lines or JSON, and the call that they make."""

import asyncio
import contextlib
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.places import covering, place_of
from gateway.core.secrets import Secrets
from gateway.core.threads import in_own_thread
from gateway.core.tool.coercion import alternatives, types_of
from gateway.core.tool.definition import Tool, ToolContext
from gateway.core.tool.numbers import Path, leaves
from gateway.core.tool.signature import Arguments, BadArguments, refuse_any
from gateway.security.guard.validation import as_meant, parse_arguments
from gateway.storage.db.tables import Approval

log = logging.getLogger(__name__)

PREVIEW_TIMEOUT = 2
_NAME = r"\w[\w-]*"
_NAMED = re.compile(rf"\s*({_NAME})\s*[:=](?!//)(.*)")
_LARGEST_FLOAT = 2**53  # past it, whole units are lost
_LARGEST_INT = 2**64  # the longest ids still fit
_PLAINER = {
    r"Input should be a valid (number|decimal).*": "it should be a number",
    r"Input should be a valid integer.*": "it should be a whole number",
    r"Input should be a valid boolean.*": "it should be true or false",
    r"Input should be a valid string.*": "it should be text",
    r"Input should be a finite number": "it should be a number, and not an infinite one",
    r"\b(Input|String|List|Value) should": "it should",
    r"Field required": "it needs a value",
    r"(Value error|Assertion failed), ": "",
    r"(?<=: ).* is not of type ": "it should be of the type ",
}
"""The words of pydantic and jsonschema, and what a reviewer is told in their place."""


@dataclass(frozen=True)
class Proposal:
    """A validated call. Making one runs the tool author's code, so it is done outside any transaction."""

    tool: Tool
    arguments: Arguments
    preview: str | None

    @classmethod
    async def of(
        cls, tool: Tool, arguments: Arguments, secrets: Secrets, context: ToolContext, now: datetime
    ) -> "Proposal":
        """`now` is the gateway's local time. A preview gets it, and `context`, if it has a parameter of that name."""
        if not tool.preview:
            return cls(tool, arguments, None)
        try:
            async with asyncio.timeout(PREVIEW_TIMEOUT):
                preview = await in_own_thread(lambda: tool.describe(arguments, context=context, now=now))
            return cls(tool, arguments, secrets.mask(preview))
        except Exception:
            log.exception("The preview of %s failed, so its card goes without one", tool.name)
            return cls(tool, arguments, None)


def context_of(project: Project, approval: Approval) -> ToolContext:
    """For the preview of an edited call. Several calls may share the request, so its own id stands for theirs."""
    request, address = approval.request, Address.parse(approval.request.address)
    places = covering(address.account, place_of(address))
    return project.tool_context(approval.seed, request.requester, request.address, places, approval.id)


async def edited_arguments(tool: Tool, text: str, current: Arguments) -> Arguments:
    """What the call becomes with this edit, validated as a model's call is. Raises `BadArguments`."""
    typed = as_meant(read_arguments(text, current), tool)
    given = {name: value for name, value in typed.items() if value is not None or not _null_omits(tool, name)}
    try:
        arguments = await tool.signature.check(given)
    except BadArguments as error:
        raise BadArguments(*map(_plainer, error.args)) from None
    refuse_any(_too_large(tool, arguments, current))
    if arguments == current:
        raise BadArguments("these are the arguments that it has already")
    return arguments


def _types(tool: Tool, name: str) -> set[str]:
    schema = tool.signature.schema
    return {kind for shape in alternatives([schema["properties"].get(name)], schema) for kind in types_of(shape)}


def _null_omits(tool: Tool, name: str) -> bool:
    """There is no other way to take an optional argument out."""
    return name not in tool.signature.schema.get("required", ()) and "null" not in _types(tool, name)


def _too_large(tool: Tool, arguments: Arguments, current: Arguments) -> Iterator[tuple[Path, str]]:
    """A person who types such a number has slipped. Those that the model gave are left alone."""
    before = dict(leaves(current))
    for path, value in leaves(arguments):
        if value == before.get(path):
            continue
        if isinstance(value, str) and "number" in _types(tool, path[0]):  # a Decimal is stored as text
            with contextlib.suppress(ValueError):
                value = float(value)
        if isinstance(value, int | float) and abs(value) >= (
            _LARGEST_FLOAT if isinstance(value, float) else _LARGEST_INT
        ):
            yield path, "it is too large a number"


def _plainer(fault: str) -> str:
    for theirs, ours in _PLAINER.items():
        fault = re.sub(theirs, ours, fault)
    return fault


def write_arguments(arguments: Arguments) -> str:
    """What `read_arguments` turns back into the same arguments."""
    if not all(re.fullmatch(_NAME, name) for name in arguments):  # a JSON Schema allows any name, such as $filter
        return json.dumps(arguments, ensure_ascii=False)
    return "\n".join(f"{name}: {_written(value)}" for name, value in arguments.items())


def read_arguments(text: str, current: Arguments) -> dict[str, object]:
    """Arguments that are left out keep their values."""
    if text.lstrip().startswith("{"):
        return {**current, **parse_arguments(text)}
    by_lower = {name.lower(): name for name in current}  # phones capitalise the first letter
    typed: dict[str, str] = {}
    name = None
    for line in re.split(r"\r?\n", text.strip()):
        if match := _NAMED.fullmatch(line):
            name = match[1] if match[1] in current else by_lower.get(match[1].lower())
            if name is None:
                raise BadArguments(f"there is no argument {match[1]}. There are: {', '.join(current)}")
            if name in typed:
                raise BadArguments(f"{name} is given twice")
            typed[name] = match[2]
        elif name is None:
            raise BadArguments(f"write lines such as {next(iter(current), 'NAME')}: VALUE, or a JSON object")
        else:
            typed[name] += f"\n{line}"
    values = {name: _value(value.strip(), current[name]) for name, value in typed.items()}
    return {**current, **parse_arguments(json.dumps(values, ensure_ascii=False))}  # with the checks of a model's call


def _value(text: str, current: JsonValue) -> object:
    """JSON, except that a text argument stays text unless it is in quotes."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(current, str) and not isinstance(value, str) else value


def _written(value: JsonValue) -> str:
    bare = isinstance(value, str) and value.isprintable() and value == value.strip() and value[:1] not in ('"', "", "/")
    return str(value) if bare else json.dumps(value, ensure_ascii=False)
