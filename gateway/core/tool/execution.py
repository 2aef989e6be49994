"""Runs one call that the guard has let through. Whatever happens comes back as a result."""

import asyncio
import json
import logging
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal
from weakref import WeakValueDictionary

from pydantic_core import to_jsonable_python

from gateway.core.clock import format_duration
from gateway.core.jobs import CutOff, Job
from gateway.core.people import Actor
from gateway.core.secrets import Secrets, all_storable
from gateway.core.threads import without_blocking
from gateway.core.throttle import Throttle
from gateway.core.timeouts import Timeouts
from gateway.core.tool.definition import File, Tool, ToolContext, ToolError
from gateway.core.tool.signature import Arguments

log = logging.getLogger(__name__)

LONGEST_RESULT = 100_000
MOST_OVERRUNS = 16  # of one tool
_EDITED = "A reviewer changed the arguments to"
Ending = Literal["done", "failed", "unknown"]


@dataclass(frozen=True)
class Result:
    """What the model is told about a call. `speakers` is those whose words or own accounts it draws on.

    `notices` go to the chat.
    """

    text: str
    ending: Ending = "done"
    untrusted: bool = False
    files: tuple[File, ...] = ()
    speakers: frozenset[Actor] = frozenset()
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class SignInNeeded(Result):
    """A call that its service turned away unrun, and that can wait for a sign-in. `challenge` is what it said."""

    challenge: Mapping[str, str] = field(default_factory=dict)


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


@dataclass(frozen=True, eq=False)
class Overrun:
    """A call that was still running when its caller gave up on it."""

    tool: Tool
    arguments: Arguments
    context: ToolContext
    job: Job
    secrets: Secrets

    def result(self) -> Result:
        """Ask once the job has ended."""
        return _result_of(self.job, self.tool, self.secrets, "the tool was cut off")


# These belong to the process, as threads do: a tool may serve several agents, and outlive their event loops.
_overruns: set[Overrun] = set()
_throttles: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], Throttle] = WeakValueDictionary()


def refusal_beside(tool: Tool, arguments: Arguments, running: Collection[Arguments]) -> Result | None:
    """Why a call may not start, given the arguments of that tool's calls that have timed out and still run."""
    if len(running) >= MOST_OVERRUNS:
        return refused([f"{len(running)} earlier calls of this tool timed out, and are still running."])
    # An idempotent tool typically sets something, so the earlier call would undo any later one.
    if not tool.read_only and (arguments in running or (tool.idempotent and running)):
        return refused(["An earlier call of this tool is still running, and has to end first."])
    return None


async def run(
    tool: Tool,
    arguments: Arguments,
    context: ToolContext,
    timeout: float,
    secrets: Secrets,
    on_overrun: Callable[[Overrun], None] | None = None,
    clean_up: float = Timeouts.tool_clean_up,
) -> Result:
    """`on_overrun` is told of a call that goes on after its time-out, or after this coroutine is cancelled."""
    timeout = tool.timeout or timeout
    if tool.composite:
        return _cleaned(await _composite(tool, arguments, context), tool, secrets)
    throttle = _throttles.setdefault((asyncio.get_running_loop(), tool.name), Throttle())
    try:
        async with asyncio.timeout(timeout):
            await throttle.admit()
    except TimeoutError:
        return Result("Error: it did not run, because earlier calls of this tool are still computing.", "failed")
    _overruns.difference_update([each for each in _overruns.copy() if not each.job.running])
    earlier = [each.arguments for each in _overruns.copy() if each.tool.function == tool.function]
    if refusal := refusal_beside(tool, arguments, earlier):
        return refusal
    try:
        job = Job(_bound(tool, arguments, context), throttle, clean_up)
    except Exception as error:
        return _cleaned(_failure(tool, error), tool, secrets)
    cause = f"the tool timed out after {format_duration(timeout)}"
    if await _ends_in_time(Overrun(tool, arguments, context, job, secrets), timeout, on_overrun):
        return _result_of(job, tool, secrets, cause)
    if tool.read_only:
        return Result(f"Error: {cause}.", "failed")
    return outcome_unknown(f"{cause}, and is still running")


async def _ends_in_time(call: Overrun, timeout: float, on_overrun: Callable[[Overrun], None] | None) -> bool:
    async def abandon(at_once: bool) -> bool:
        _overruns.add(call)
        await call.job.abandon(at_once)
        if (running := call.job.running) and on_overrun:
            on_overrun(call)
        return not running

    try:
        return await call.job.wait(timeout) or await abandon(at_once=False)
    except asyncio.CancelledError:
        await abandon(at_once=True)
        raise


async def _composite(tool: Tool, arguments: Arguments, context: ToolContext) -> Result:
    """It has no time-out, since each of its steps has one."""
    try:
        return _presented(await without_blocking(_bound(tool, arguments, context)))
    except Exception as error:
        return _failure(tool, error)


def _result_of(job: Job, tool: Tool, secrets: Secrets, if_cut_off: str) -> Result:
    try:
        result = _presented(job.result())
    except CutOff:
        return Result(f"Error: {if_cut_off}.", "failed") if tool.repeatable else outcome_unknown(if_cut_off)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        result = _failure(tool, error)
    return _cleaned(result, tool, secrets)


def _cleaned(result: Result, tool: Tool, secrets: Secrets) -> Result:
    return replace(
        result,
        text=shorten(secrets.mask(result.text), LONGEST_RESULT),
        untrusted=result.untrusted or tool.open_world or tool.untrusted,
        files=tuple(
            replace(all_storable(file), name=secrets.mask(file.name), data=secrets.mask_bytes(file.data))
            for file in result.files
        ),
    )


def _failure(tool: Tool, error: BaseException) -> Result:
    if isinstance(error, ToolError):
        return Result(f"Error: {error}", "failed")
    log.error("The tool %s raised", tool.name, exc_info=error)
    return Result(f"Error: the tool raised {type(error).__name__}: {error}".removesuffix(": "), "failed")


def _bound(tool: Tool, arguments: Arguments, context: ToolContext) -> Callable[[], object]:
    keywords = tool.signature.keywords(arguments)
    if tool.signature.hidden_parameter:
        keywords[tool.signature.hidden_parameter] = context
    return partial(tool.function, **keywords)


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
