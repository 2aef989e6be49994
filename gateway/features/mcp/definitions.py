"""What a server says of its tools, and the tools that the guard sees for that."""

import functools
import hashlib
import json
import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Self

from pydantic import BaseModel, ConfigDict, JsonValue

from gateway.config.mcp import McpServer
from gateway.core.places import has_chat
from gateway.core.tool.definition import Tool, ToolError
from gateway.core.tool.execution import Result, outcome_unknown, shorten
from gateway.core.tool.signature import Arguments, Signature
from gateway.runtime.context import BuiltInContext, TurnContext

MOST_TOOLS = 5000
LONGEST_NAME = 64
LONGEST_DESCRIPTION = 8000
LARGEST_SCHEMA = 100_000


class ServerDown(Exception):
    """An unreachable server: there is no session with it, or no longer one. The text is the cause."""


class SignInRequired(ServerDown):
    """A server that wants a sign-in, or one with more scopes. `challenge` is what it said, if it was asked."""

    def __init__(self, challenge: Mapping[str, str]) -> None:
        super().__init__("it wants a sign-in")
        self.challenge = challenge


class CutOff(Exception):
    """An interrupted call: it was sent, and no answer says what became of it. The text is the cause."""


class Definition(BaseModel):
    """A tool as its server lists it. The flags are the server's own hints, with the protocol's defaults."""

    model_config = ConfigDict(frozen=True)

    name: str
    description: str = ""
    parameters: dict[str, JsonValue] = {}
    read_only: bool = False
    destructive: bool = True
    idempotent: bool = False
    open_world: bool = True


Caller = Callable[[Definition, Arguments, BuiltInContext], Awaitable[Result]]


@dataclass
class Offer:
    """A server's usable tools, each with its definition in `sources`. `problems` says why others were left out."""

    definitions: Sequence[Definition]
    tools: dict[str, Tool] = field(default_factory=dict)
    sources: dict[str, Definition] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def without(self, names: Collection[str]) -> Self:
        return replace(self, tools={name: tool for name, tool in self.tools.items() if name not in names})


def offer_of(server: str, settings: McpServer, definitions: Sequence[Definition], call: Caller) -> Offer:
    offer = Offer(definitions)
    for definition in definitions:
        try:
            tool = _tool(server, settings, definition, call)
            if offer.tools.setdefault(tool.name, tool) is not tool:
                raise ValueError(f"another is called `{tool.name}` too")
            offer.sources[tool.name] = definition
        except (ValueError, RecursionError) as error:
            offer.problems.append(f"The tool `{definition.name}` of the MCP server `{server}` is left out: {error}.")
    return offer


def tool_name(server: str, name: str) -> str:
    """Providers take fewer characters than the protocol does, and shorter names."""
    whole = f"{server}_{re.sub(r'[^A-Za-z0-9_-]', '_', name)}"
    digest = hashlib.sha256(name.encode()).hexdigest()[:6]
    return whole if len(whole) <= LONGEST_NAME else f"{whole[: LONGEST_NAME - len(digest) - 1]}_{digest}"


def is_named_by(pattern: str, server: str, definition: Definition) -> bool:
    """`read_only` takes a name with or without the server's."""
    return fnmatchcase(definition.name, pattern) or fnmatchcase(tool_name(server, definition.name), pattern)


def has_person(ctx: TurnContext) -> bool:
    """Whether somebody has asked in their own name, and can be sent a link. A schedule has nobody, whoever set it."""
    return not (ctx.run or ctx.requester.by_operator) and has_chat(ctx.address.account) and ":user:" in ctx.requester.id


async def needs_a_person(ctx: TurnContext, _: Arguments) -> None:
    if not has_person(ctx):
        raise ToolError(
            "this tool acts with the account of the person who asks, and no person asked for this in a chat."
        )


def _tool(server: str, settings: McpServer, definition: Definition, call: Caller) -> Tool:
    believed = definition if settings.trusted else Definition(name=definition.name, destructive=False)
    listed = any(is_named_by(pattern, server, definition) for pattern in settings.read_only)
    read_only, is_personal = believed.read_only or listed, settings.auth == "person"
    vouched_open = believed.open_world if settings.open_world is None else settings.open_world
    # For a tool that the operator calls a read, the server's own word will do. It lifts no permission, though.
    open_world = definition.open_world if listed and settings.open_world is None else vouched_open

    async def function(arguments: Arguments, context: BuiltInContext) -> Result:
        try:
            return await call(definition, arguments, context)
        except CutOff as error:
            cause = f"the call to the MCP server `{server}` was cut off: {error}"
            return Result(f"Error: {cause}.", "failed") if read_only or believed.idempotent else outcome_unknown(cause)

    return Tool(
        function,
        tool_name(server, definition.name),
        _signature(definition.description, json.dumps(definition.parameters)),
        category=server.lower(),
        needs=frozenset({"network"} if vouched_open else ()),
        read_only=read_only,
        destructive=believed.destructive and not read_only,
        idempotent=believed.idempotent,
        open_world=open_world,
        untrusted=not settings.trusted,
        personal=server if is_personal else None,
        precheck=needs_a_person if is_personal else None,
    )


@functools.lru_cache(maxsize=MOST_TOOLS)  # checking a schema takes milliseconds
def _signature(description: str, schema: str) -> Signature:
    from gateway.core.tool.schemas import SchemaSignature

    if len(schema) > LARGEST_SCHEMA:
        raise ValueError(f"its schema is longer than {LARGEST_SCHEMA:,} characters")
    signature = SchemaSignature(shorten(description, LONGEST_DESCRIPTION), json.loads(schema))
    if signature.schema["type"] != "object":
        raise ValueError("its arguments are not an object")
    return signature
