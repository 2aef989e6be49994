"""`@tool`, and what a tool's author sees."""

import hashlib
import inspect
import json
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, get_args, overload

from pydantic import PydanticUserError
from pydantic_core import to_json

from gateway.core.clock import parse_duration
from gateway.core.errors import ConfigError
from gateway.core.settings import suggest
from gateway.core.tool.signature import Arguments, Signature

Need = Literal["network", "files:read", "files:write", "shell"]
BindSource = Literal["requester", "tenant", "address"]
"""A field of `ToolContext` that can fill an argument."""
FLAGS = ("read_only", "destructive", "idempotent", "open_world", "untrusted")


class ToolError(Exception):
    """A failure for the model to read. Raise it in a tool to tell the model what went wrong."""


@dataclass(frozen=True)
class ToolContext:
    """Who asked for a call, and where.

    Annotate a parameter with this to get it. The model never sees that parameter.

    People are given by their name in `people`, or else as `account:user:ID`.
    `call_id` is the same when a call is retried, so it serves as an idempotency key.
    `requester_name` is for greeting them. Anyone can choose a display name, so it proves nothing.
    `receipt` proves to another service that people approved this call. Any other call has none.
    """

    seed: str
    requester: str
    address: str
    call_id: str
    approvers: tuple[str, ...] = ()
    tenant: str | None = None
    requester_name: str = ""
    receipt: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class File:
    """A file for the chat.

    Return one from a tool, alone or in a list beside other results, to post it in the chat.
    """

    name: str
    data: bytes
    mime: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and self.name and isinstance(self.data, bytes)):
            raise TypeError('a File takes a name and bytes, as in File("report.csv", text.encode())')


@dataclass(frozen=True, eq=False)
class Tool:
    """A function with what the guard needs to know about it. Calling it calls the function, unguarded."""

    function: Callable[..., Any]
    name: str
    signature: Signature
    category: str | None = None
    capabilities: frozenset[str] = frozenset()
    needs: frozenset[Need] = frozenset()
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = False
    open_world: bool = False
    untrusted: bool = False
    preview: Callable[..., object] | None = None
    timeout: float | None = None
    confined: bool = False  # it touches only its own conversation
    composite: bool = False  # it only makes other calls, and each of them is guarded
    sequential: bool = False  # it reads, but from something that the call before it may have changed
    searches: bool = False  # it sends only a query, and only to a vendor that the operator chose
    fetches: str | None = None  # the argument with the address that it reads
    unlisted: bool = False  # it exists in some conversations only, so no seed can list it
    lasting: bool = False  # what it starts goes on after the turn, or in another conversation
    withdraws: bool = False  # it can only keep other calls from running, so nothing holds it back
    personal: str | None = None  # the service at which it acts with the requester's own account
    # Given a TurnContext. It may raise ToolError, or return the arguments in the one spelling that rules know.
    precheck: Callable[[Any, Arguments], Awaitable[Arguments | None]] | None = None
    bound: Mapping[str, BindSource] = field(default_factory=dict)  # the arguments that its seed fills in
    # Another tool whose work it can do, and the arguments of the call that one of its own amounts to, if any.
    stands_for: "tuple[Tool, Callable[[Arguments], Arguments | None]] | None" = None

    def __post_init__(self) -> None:
        if self.read_only and self.destructive:
            raise ValueError("it cannot be both `read_only` and `destructive`. Remove one")
        if inspect.isgeneratorfunction(self.function) or inspect.isasyncgenfunction(self.function):
            raise ValueError("it yields. Return its result instead")
        if self.preview is not None and (not callable(self.preview) or inspect.iscoroutinefunction(self.preview)):
            raise ValueError("`preview` takes a plain function, which returns a line of text")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    @property
    def concurrent(self) -> bool:
        """Whether its calls may run at the same time as their neighbours."""
        return self.read_only and not (self.composite or self.sequential)

    @property
    def repeatable(self) -> bool:
        return self.read_only or self.idempotent

    @cached_property
    def shown(self) -> Signature:
        """What a model sees of its signature."""
        return self.signature.without(self.bound) if self.bound else self.signature

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self._schema_with(self.shown)

    def _schema_with(self, signature: Signature) -> dict[str, Any]:
        described = {"name": self.name, "description": signature.description}
        return {"type": "function", "function": described | {"parameters": signature.schema}}

    @cached_property
    def schema_bytes(self) -> int:
        return len(to_json(self.schema))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that reviewers relied on when they approved a call."""
        flags = [self.read_only, self.destructive, self.idempotent, self.open_world]
        facts = [self._schema_with(self.signature), self.category, sorted(self.capabilities), sorted(self.needs), flags]
        facts += [self.personal] if self.personal else []
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def describe(self, arguments: Arguments, **extras: object) -> str:
        """The `preview` line for a card."""
        return str(self.signature.call_with_some(self.preview, arguments, extras) or "") if self.preview else ""


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    category: str | None = None,
    capabilities: Collection[str] = (),
    needs: Collection[Need] = (),
    read_only: bool = False,
    destructive: bool = False,
    idempotent: bool = False,
    open_world: bool = False,
    untrusted: bool = False,
    preview: Callable[..., object] | None = None,
    timeout: float | str | None = None,
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    category: str | None = None,
    capabilities: Collection[str] = (),
    needs: Collection[Need] = (),
    preview: Callable[..., object] | None = None,
    timeout: float | str | None = None,
    **flags: Any,
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a function a tool. Its schema comes from its annotations and its docstring.

    Args:
        name: What the model calls it. By default, the function's name.
        category: A word that rules can match.
        capabilities: `financial`, `pii_access` and `admin` mean Tier 3, unless a rule names this tool.
        needs: What a seed's `permissions` must allow: `network`, `files:read`, `files:write` or `shell`.
        read_only: It changes nothing, so it needs no approval by default.
        destructive: It may destroy data. Its card says so.
        idempotent: Running it twice is harmless, so it runs again after a crash.
        open_world: It exchanges data with the outside. It needs `network`, and its result is untrusted.
        untrusted: Its result is untrusted, though it sends nothing out.
        preview: Takes the tool's arguments by name, or all of them as one dict, and returns a line for the card.
            A parameter named `context` gets the `ToolContext`.
        timeout: Replaces the seed's `limits.tool_timeout`.
    """

    def define(function: Callable[..., Any]) -> Tool:
        called = name or getattr(function, "__name__", repr(function))
        try:
            return Tool(
                function,
                _checked_name(called),
                Signature(function, hidden=ToolContext),
                category=category and category.lower(),
                capabilities=frozenset(map(capability_name, _several(capabilities))),
                needs=_checked_needs([*_several(needs), *["network"] * bool(flags.get("open_world"))]),
                timeout=None if timeout is None else parse_duration(timeout),
                preview=preview,
                **_checked_flags(flags),
            )
        except (ValueError, TypeError, NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0]
            raise ConfigError(f"the tool `{called}` cannot be defined: {cause}") from error

    return define(function) if function else define


def renamed(original: Tool, name: str) -> Tool:
    try:
        return replace(original, name=_checked_name(name))
    except (ValueError, TypeError) as error:
        raise ConfigError(f"the tool `{original.name}` cannot be called `{name}`: {error}") from None


def confined(built_in: Tool) -> Tool:
    return replace(built_in, confined=True)


def composite(built_in: Tool) -> Tool:
    return replace(built_in, composite=True)


def sequential(built_in: Tool) -> Tool:
    return replace(built_in, sequential=True)


def capability_name(written: str) -> str:
    return written.lower().removeprefix("capability:")


def _several(values: Collection[str]) -> Collection[str]:
    return [values] if isinstance(values, str) else values


def _checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError("providers take names of up to 64 letters, digits, _ and -")
    return name


def _checked_flags(flags: dict[str, Any]) -> dict[str, Any]:
    for flag, value in flags.items():
        if flag not in FLAGS:
            raise ValueError(f"there is no option `{flag}`. {suggest(flag, FLAGS, 'flags')}")
        if not isinstance(value, bool):
            raise ValueError(f"`{flag}` takes True or False")
    return flags


def _checked_needs(needs: Collection[str]) -> frozenset[Need]:
    if unknown := set(needs) - set(get_args(Need)):
        raise ValueError(f"`needs` takes {', '.join(get_args(Need))}, not {', '.join(sorted(unknown))}")
    return frozenset(need for need in get_args(Need) if need in needs)
