"""A reviewer's edit: arguments as they are typed, in `name: value` lines or JSON, and the call that they make."""

import asyncio
import json
import logging
import re
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.places import covering, place_of
from gateway.core.secrets import Secrets
from gateway.core.threads import in_own_thread
from gateway.core.tool.definition import Tool, ToolContext
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.security.guard.validation import parse_arguments
from gateway.storage.db.tables import Approval

log = logging.getLogger(__name__)

PREVIEW_TIMEOUT = 2
_NAME = r"\w[\w-]*"
_NAMED = re.compile(rf"\s*({_NAME})\s*[:=](?!//)(.*)")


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
