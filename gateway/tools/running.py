"""Runs one call that the guard has let through. Whatever happens comes back as a result."""

import asyncio
import json
import logging
import reprlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from gateway.basics.clock import format_duration
from gateway.basics.people import Actor
from gateway.basics.secrets import Secrets, all_storable
from gateway.basics.threads import without_blocking
from gateway.tools.definition import File, Tool, ToolContext, ToolError
from gateway.tools.signature import Arguments

log = logging.getLogger(__name__)

LONGEST_RESULT = 100_000
_EDITED = "A reviewer changed the arguments to"
Ending = Literal["done", "failed", "unknown"]


@dataclass(frozen=True)
class Result:
    """What the model is told about a call. `speakers` is those whose words it recalls. `notices` go to the chat."""

    text: str
    ending: Ending = "done"
    untrusted: bool = False
    files: tuple[File, ...] = ()
    speakers: frozenset[Actor] = frozenset()
    notices: tuple[str, ...] = ()


CANCELLED = Result("Cancelled: the turn was stopped.", "failed")


def refused(reasons: Iterable[str]) -> Result:
    return Result(f"Refused: this call is not allowed, and did not run. {' '.join(reasons)}", "failed")


def with_edit(result: Result, arguments: Arguments) -> Result:
    """Its first line tells the model that other arguments ran than those that it gave."""
    return replace(result, text=f"{_EDITED} {json.dumps(arguments, ensure_ascii=False)}.\n{result.text}")


def without_edit(text: str) -> str:
    return text.partition("\n")[2] if text.startswith(_EDITED) else text


def outcome_unknown(cause: str) -> Result:
    advice = "It may or may not have taken effect. Do not call it again; the reviewers have been told."
    return Result(f"Outcome unknown: {cause}. {advice}", "unknown")


def made(file: File) -> str:
    """Whether it gets there is known only later."""
    return f"Made the file {file.name} for the chat."


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters of `text`, and a mark if that is not all."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}\n[cut: only the first {limit:,} of {len(text):,} characters are shown]"


async def run(tool: Tool, arguments: Arguments, context: ToolContext, timeout: float, secrets: Secrets) -> Result:
    timeout = tool.timeout or timeout
    deadline = asyncio.timeout(None if tool.composite else timeout)
    try:
        async with deadline:
            result = _presented(await _invoke(tool, arguments, context))
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if isinstance(error, asyncio.CancelledError) and (task := asyncio.current_task()) and task.cancelling():
            raise  # meant for the caller, unlike one from a task that the tool awaited
        if deadline.expired():
            cause = f"the tool timed out after {format_duration(timeout)}"
            return Result(f"Error: {cause}.", "failed") if tool.repeatable else outcome_unknown(cause)
        result = Result(_failure(tool, error), "failed")
    return Result(
        shorten(secrets.mask(result.text), LONGEST_RESULT),
        result.ending,
        result.untrusted or tool.open_world or tool.untrusted,
        tuple(
            replace(all_storable(file), name=secrets.mask(file.name), data=secrets.mask_bytes(file.data))
            for file in result.files
        ),
        result.speakers,
        result.notices,
    )


def _failure(tool: Tool, error: BaseException) -> str:
    if isinstance(error, ToolError):
        return f"Error: {error}"
    log.error("The tool %s raised", tool.name, exc_info=error)
    return f"Error: the tool raised {type(error).__name__}: {error}".removesuffix(": ")


async def _invoke(tool: Tool, arguments: Arguments, context: ToolContext) -> object:
    keywords = tool.signature.keywords(arguments)
    if tool.signature.hidden_parameter:
        keywords[tool.signature.hidden_parameter] = context
    return await without_blocking(partial(tool.function, **keywords))


def _presented(value: Any) -> Result:
    """A return value as text for the model, and files for the chat."""
    if isinstance(value, Result):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    if files := tuple(item for item in items if isinstance(item, File)):
        lines = (made(item) if isinstance(item, File) else _text(item) for item in items)
        return Result("\n".join(lines), files=files)
    return Result(_text(value))


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or "Done."
    try:
        plain = to_jsonable_python(all_storable(value), fallback=str, bytes_mode="base64")
        return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))  # pydantic's would refuse a lone surrogate
    except Exception:  # the tool did its work, so the model must not hear that it failed
        return reprlib.repr(value)
