"""A child process that does one job, gives one answer, and cannot outlive its parent.

The request is a line of JSON on standard input, where no process list shows it. The parent then holds that
pipe open. However the parent ends, the system closes the pipe, and the child exits.
"""

import asyncio
import contextlib
import json
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping
from typing import IO

from gateway.local_model.errors import LocalModelError


class Child:
    """The parent's end."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    async def ask(self, **request: str | int) -> str | None:
        """Hand over the job, and wait for its result. None means that the child died without giving one."""
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        line = await self._process.stdout.readline()
        if not line:
            return None
        answer: dict[str, str] = json.loads(line)
        if "error" in answer:
            raise LocalModelError(answer["error"])
        return answer["result"]

    async def ended(self) -> str:
        """Wait for the child to end, and say how it did."""
        code = await self._process.wait()
        return f"signal {-code}" if code < 0 else f"exit code {code}"


@contextlib.asynccontextmanager
async def spawn(module: str, environ: Mapping[str, str], stderr: IO[bytes] | None = None) -> AsyncIterator[Child]:
    """Run a module that calls `work`, for the length of the block."""
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", module),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=stderr,
            env={**environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent, which may have turns to finish first
        )
    except OSError as error:
        raise LocalModelError(
            f"Could not start a process for the local model ({error.strerror}). Close other programs and start again."
        ) from error
    try:
        yield Child(process)
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


def work(job: Callable[..., str]) -> None:
    """The child's end: call `job` with the request, answer, and stay for as long as the parent does."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not pass for the answer
    request = json.loads(sys.stdin.readline())
    lifeline = threading.Thread(target=_exit_with_parent, daemon=True)
    lifeline.start()
    try:
        answer = {"result": job(**request)}
    except LocalModelError as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), file=answers, flush=True)
    lifeline.join()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)
