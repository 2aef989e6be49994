"""`shell_execute`. A command runs in the sandbox, where there is one."""

import asyncio
import contextlib
import math
import os
import signal
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from channels.fields import without_none
from gateway.config.builtin_tools import VariableName
from gateway.config.project import Project
from gateway.config.sandbox import sandbox_of
from gateway.core.child_process import clean_environment
from gateway.core.clock import format_duration
from gateway.core.secrets import Secrets
from gateway.core.tool.definition import ToolError, tool
from gateway.core.tool.execution import Result, outcome_unknown
from gateway.features.builtin_tools.access import MARGIN, workspace_of
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.security.bubblewrap import Sandbox

MOST_OUTPUT = 40_000
LONGEST_MILLISECONDS = 24 * 3600 * 1000
DRAINING_SECONDS = 1
STREAMS = {1: "stdout", 2: "stderr"}
# A watcher holds the gateway's end of standard input, so that the group ends even if the gateway is killed outright.
WATCHED = 'exec 3<&0 </dev/null; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec /bin/sh -c "$1" 3<&-'


# It keeps to the seed's limit by itself, so that the model gets what a command had printed by then.
@tool(category="system", needs=["shell"], untrusted=True, timeout=LONGEST_MILLISECONDS / 1000)
async def shell_execute(
    command: Annotated[str, Field(min_length=1)],
    context: BuiltInContext,
    cwd: str | None = None,
    env: dict[VariableName, str] | None = None,
    timeout: Annotated[int, Field(ge=1, le=LONGEST_MILLISECONDS)] = 60_000,
) -> Result:
    """Run a command with `sh -c`. It has no input, and whatever it leaves running is ended.

    Args:
        cwd: A folder of the workspace. By default, the workspace itself.
        env: Variables to add.
        timeout: In milliseconds.
    """
    ctx = context.turn_context
    granted = without_none(ctx.project.settings.tools.shell_env)
    folder = await asyncio.to_thread(folder_of, ctx.project, cwd or ".")
    chosen = {name: value for name, value in (env or {}).items() if name not in granted}
    words = ["/bin/sh", "-c", WATCHED, "sh", command]
    if sandbox := await asyncio.to_thread(shell_sandbox, ctx):
        words, chosen = await asyncio.to_thread(sandbox.command, words, folder, chosen), {}
    timeout = min(timeout, longest_timeout(ctx))
    status, output = await _run(words, folder, clean_environment() | chosen | granted, timeout / 1000)
    said = output.text(ctx.secrets)
    if status is None:
        limit = format_duration(timeout / 1000) + ", the most that is allowed here" * (timeout == longest_timeout(ctx))
        cut_off = outcome_unknown(f"the command timed out after {limit}, and was ended")
        return Result(cut_off.text + said, cut_off.ending)
    ended = f"Exit code {status}." if status >= 0 else f"Ended by signal {-status}."
    return Result(ended + said, "done" if status == 0 else "failed")


def longest_timeout(ctx: TurnContext) -> int:
    """In milliseconds."""
    return math.ceil(ctx.seed.settings.limits.tool_timeout * 1000)


def shell_sandbox(ctx: TurnContext) -> Sandbox | None:
    return sandbox_of(ctx.project, [workspace_of(ctx.project).root], ctx.seed.policy.level.permissions.network)


def folder_of(project: Project, written: str) -> Path:
    if not (folder := workspace_of(project).resolve(written)).is_dir():
        raise ToolError(f"`{written}` is not a folder of the workspace.")
    return folder


class _Output(asyncio.SubprocessProtocol):
    """A command's output. Keeps the start of each stream, and counts the rest."""

    def __init__(self) -> None:
        self.exited, self.closed = asyncio.Event(), asyncio.Event()
        self._kept = {stream: bytearray() for stream in STREAMS}
        self._sizes = dict.fromkeys(STREAMS, 0)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._kept[fd] += data[: MOST_OUTPUT + MARGIN - len(self._kept[fd])]
        self._sizes[fd] += len(data)

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()

    def text(self, secrets: Secrets) -> str:
        parts = []
        for stream, name in STREAMS.items():
            if kept := secrets.mask_bytes(bytes(self._kept[stream])):
                cut = f"\n[cut: {self._sizes[stream]:,} bytes in all]" if self._sizes[stream] > MOST_OUTPUT else ""
                parts.append(f"\n{name}:\n{kept[:MOST_OUTPUT].decode(errors='replace').rstrip()}{cut}")
        return "".join(parts)


async def _run(
    words: Sequence[str], folder: Path, variables: Mapping[str, str], seconds: float
) -> tuple[int | None, _Output]:
    """The exit status, which is None after a time-out."""
    try:
        process, output = await asyncio.get_running_loop().subprocess_exec(
            _Output, *words, cwd=folder, env=variables, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise ToolError(f"the command could not be started: {getattr(error, 'strerror', error)}.") from None
    try:
        await _waited(output.exited, seconds)
        return process.get_returncode(), output
    finally:
        with contextlib.closing(process):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.get_pid(), signal.SIGKILL)
            await _waited(output.closed, DRAINING_SECONDS)  # a process that left the group may hold the pipes


async def _waited(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(event.wait(), seconds)
