"""Sandbox processes. Each runs one call, so no call sees another's data, and the next is started ahead of time."""

import asyncio
import contextlib
import importlib.util
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, JsonValue, ValidationError

from gateway.core.child_process import Child, start_python
from gateway.core.clock import format_duration
from gateway.core.secrets import storable
from gateway.core.tool.signature import faults_in

MOST_AT_ONCE = 4
LONGEST_RESULT = 100_000
LONGEST_ERROR = 500
LONGEST_LINE = 4 << 20
LONGEST_START = 30

Api = Callable[[JsonValue], Awaitable[JsonValue]]
"""Something that the code may ask the host for. It raises `Denied` to make the script's call throw."""


class Denied(Exception):
    """A refused API call. The text is for the script, and so for the model."""


class ScriptFailed(Exception):
    """A script's failure. The text says why, in words that the script's author can act on."""


class CutOff(ScriptFailed):
    """An interrupted script.

    It was stopped from outside, so a request that it was making may or may not have arrived.
    """


@dataclass(frozen=True)
class Script:
    """JavaScript to run, with its limits.

    `apis` is all that it can reach, by the names `fetch`, `fs.readFile` and `crypto`.
    """

    code: str
    megabytes: int
    seconds: float
    apis: Mapping[str, Api] = field(default_factory=dict)


class _Line(BaseModel):
    api: str | None = None
    request: JsonValue = None
    error: str | None = None
    value: JsonValue = None


class Sandboxes:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(MOST_AT_ONCE)
        self._spares: dict[int, asyncio.Task[Child]] = {}
        self._children: set[Child] = set()
        self._endings: set[asyncio.Task[object]] = set()
        self._closed = False

    async def run(self, script: Script, input: Mapping[str, JsonValue] | None) -> JsonValue:
        """What `execute(input)` gives. With no input, the code is only loaded."""
        async with self._slots:
            child = await self._take(script.megabytes)
            try:
                async with asyncio.timeout(script.seconds):
                    return await _converse(child, script, input)
            except TimeoutError:
                raise CutOff(f"it ran past its time limit of {format_duration(script.seconds)}") from None
            finally:
                self._end(child)
                if not self._closed and script.megabytes not in self._spares:
                    self._spares[script.megabytes] = asyncio.create_task(self._start(script.megabytes))

    async def ready(self) -> None:
        """Wait for the processes that are starting ahead of time, and for those that are ending."""
        await asyncio.gather(*self._spares.values(), *self._endings)

    async def aclose(self) -> None:
        self._closed = True
        for spare in self._spares.values():
            spare.cancel()
        await asyncio.gather(*self._spares.values(), return_exceptions=True)
        for child in self._children:
            child.kill()
        await asyncio.gather(*self._endings, *(child.ended() for child in self._children))

    async def _take(self, megabytes: int) -> Child:
        if spare := self._spares.pop(megabytes, None):
            with contextlib.suppress(ScriptFailed):
                if (child := await spare).process.returncode is None:
                    return child
                self._end(child)
        return await self._start(megabytes)

    async def _start(self, megabytes: int) -> Child:
        arguments = ("-I", "-S", Path(__file__).with_name("child.py"), _library(), str(megabytes))
        child = await start_python(*arguments, env={}, cwd="/", limit=LONGEST_LINE)
        assert child.process.stdout
        self._children.add(child)
        try:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_START):
                    if await child.process.stdout.readline() and not self._closed:
                        return child
            child.kill()
            raise ScriptFailed(f"the sandbox did not start. {(await child.stderr.at_exit())[-300:]}".strip())
        except BaseException:
            self._end(child)
            raise

    def _end(self, child: Child) -> None:
        """No call waits for the kernel to take a V8 apart."""
        child.kill()
        self._children.discard(child)
        ending = asyncio.create_task(child.aclose())
        self._endings.add(ending)
        ending.add_done_callback(self._endings.discard)


def _library() -> Path:
    """Where mini-racer is installed. Only the child loads it."""
    found = importlib.util.find_spec("py_mini_racer")
    if not (found and found.origin):
        raise ScriptFailed("the sandbox needs the package mini-racer, which is not installed")
    return Path(found.origin).parent.parent


async def _converse(child: Child, script: Script, input: Mapping[str, JsonValue] | None) -> JsonValue:
    job = {"code": script.code, "input": input, "apis": list(script.apis), "seconds": script.seconds}
    message: Mapping[str, object] = job | {"longest": LONGEST_RESULT}
    while True:
        try:
            if not (written := await child.ask(message)):
                raise CutOff(_cause_of_death(await child.stderr.at_exit(), script))
            line = _Line.model_validate_json(written)
        except ValueError:
            raise ScriptFailed("its result is too deeply nested, or is not valid Unicode") from None
        if line.error is not None:
            raise ScriptFailed(storable(line.error[:LONGEST_ERROR]))
        if line.api is None:
            return line.value
        message = await _answer(script.apis, line.api, line.request)


async def _answer(apis: Mapping[str, Api], name: str, request: JsonValue) -> dict[str, JsonValue]:
    if name not in apis:
        return {"error": f"`{name}` is not allowed"}
    try:
        return {"value": await apis[name](request)}
    except ValidationError as error:
        return {"error": f"{name}: {faults_in(error)}"}
    except Denied as error:
        return {"error": f"{name}: {error}"}


def _cause_of_death(stderr: str, script: Script) -> str:
    if any(sign in stderr.lower() for sign in ("memory", "oom", "alloc", "invalid size")):
        return f"it ran past its memory limit of {script.megabytes} MB"
    return f"it crashed the sandbox, perhaps by passing the memory limit of {script.megabytes} MB"
