"""A program's own functions, called at points of a turn. Each may be plain or async."""

import asyncio
import copy
import inspect
import json
import logging
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol, TypeVar

from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Call, Item, Message
from gateway.app.sdk.errors import ModelError
from gateway.app.sdk.results import Hop, ToolCall, as_given
from gateway.core.threads import without_blocking
from gateway.core.tool.execution import Result, shorten
from gateway.core.tool.signature import BadArguments
from gateway.llm.client.usage import Usage
from gateway.security.guard.validation import parse_arguments

log = logging.getLogger(__name__)

T = TypeVar("T")
Hook = Callable[[T], object]
"""It changes its argument, or returns a changed one, or a mapping of the fields to change."""

OnFallback = Callable[[ModelError, str], object]
"""Hears the failure, and the name of the model that is tried next."""

MEMORY_TIMEOUT = 5
MEMORY_TOKENS = 2000


@dataclass
class GenerationRequest:
    """What a model is about to be sent. `messages` and `system` may be changed, and `tools` narrowed.

    A request that is not `answering` is one on the side, as for a summary or an audit. Only its `messages` can change.
    """

    messages: list[Message]
    system: str
    tools: list[str]
    prompt: str
    provider: str
    model: str
    step: int
    answering: bool = True


@dataclass
class GenerationResult:
    """What a model has answered. `text` may be changed, and is screened after that."""

    text: str
    tool_calls: list[ToolCall]
    usage: Usage
    step: int


@dataclass
class ToolRequest:
    """A call on its way to the guard. `args` may be changed."""

    name: str
    args: dict[str, Any]
    id: str
    step: int


class MemoryProvider(Protocol):
    """A memory of the program's own. It may also have `observe(role, text)`, which hears both sides of a turn."""

    def get_context(self, text: str, *, token_budget: int) -> str | Awaitable[str | None] | None:
        """What the model should know before it answers `text`."""


async def called(function: Callable[..., object], *args: object) -> Any:
    """A plain hook runs on the event loop, where it may touch the program's own queues and tasks."""
    result = function(*args)
    return await result if inspect.isawaitable(result) else result


def _changed(original: Any, returned: object) -> Any:
    if isinstance(returned, Mapping):
        return replace(original, **returned)
    if returned is False or isinstance(returned, str | list | tuple):  # meant as a change or a veto, and is neither
        raise TypeError(f"A hook returns its argument or a mapping of its fields, not a {type(returned).__name__}.")
    return returned if isinstance(returned, type(original)) else original


async def before_generation(
    hook: Hook[GenerationRequest], prompt: Prompt, model: Hop, request: str, step: int, answering: bool
) -> Prompt:
    """The loop keeps its own prompt, so no change here can make untrusted content pass for trusted."""
    messages = copy.deepcopy(replace(prompt, system="", notes=()).messages(sys.maxsize))
    before = GenerationRequest(
        messages,
        prompt.with_notes_in_system().system.strip(),
        [tool.name for tool in prompt.tools],
        request,
        model.provider,
        model.model,
        step,
        answering,
    )
    offered = copy.deepcopy(before)
    after = _changed(offered, await called(hook, offered))
    if after.messages != before.messages:
        prompt = replace(prompt, history=(), current=[Item(message=message) for message in after.messages])
    if not answering:  # a judge keeps its own instructions
        return prompt
    if after.system != before.system:
        prompt = replace(prompt, system=str(after.system or ""), notes=())
    return replace(prompt, tools=[tool for tool in prompt.tools if tool.name in after.tools])


async def after_generation(hook: Hook[GenerationResult], message: Message, usage: Usage, step: int) -> Message:
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    text = without_reasoning(message.get("content") or "")
    result = GenerationResult(text, [ToolCall(f["name"], as_given(f["arguments"])) for f in functions], usage, step)
    returned = await called(hook, result)
    changed = returned if isinstance(returned, str) else str(_changed(result, returned).text or "")
    return message if changed == text else message | {"content": changed}


async def before_tool(hook: Hook[ToolRequest], call: Call, step: int) -> Call | Result:
    """The guard judges what this returns. Only a hook that says so lets the call go on."""
    try:
        request = ToolRequest(call.tool, parse_arguments(call.arguments), call.id, step)
    except BadArguments:
        return call  # the tool executor refuses it, and says why
    try:
        if (returned := await called(hook, request)) is None or returned is False:
            return Result("Skipped: the program did not let this call run.", "failed")
        return replace(call, arguments=json.dumps(_changed(request, returned).args))
    except Exception:
        log.exception("on_before_tool_execution failed, so the call of %s is denied", call.tool)
        return Result("Denied: a check on this call failed, so it did not run.", "failed")


async def recall(provider: MemoryProvider, text: str) -> str:
    found = await _patiently(provider.get_context, text, token_budget=MEMORY_TOKENS)
    return shorten(str((found.get("context_text") if isinstance(found, Mapping) else found) or ""), MEMORY_TOKENS * 4)


async def observe(provider: MemoryProvider, role: str, text: str) -> None:
    if hear := getattr(provider, "observe", None):
        await _patiently(hear, role, text)


async def _patiently(function: Callable[..., object], *args: object, **keywords: object) -> object:
    """A turn goes on without its memory."""
    try:
        async with asyncio.timeout(MEMORY_TIMEOUT):
            return await without_blocking(partial(function, *args, **keywords))
    except Exception as error:
        log.warning("The memory provider failed: %r", error)
        return None
