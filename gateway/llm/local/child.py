"""A child process that gives one answer, stays for as long as it is wanted, and cannot outlive its parent.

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

from gateway.core.child_process import start_module
from gateway.llm.local.errors import LocalModelError


class Child:
    """A handle on a child process. The parent's end."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._last_words = b""
        self._listener = asyncio.create_task(self._listen())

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

    async def last_words(self) -> str:
        """The end of what a quiet child wrote before it ended."""
        await self._listener
        return self._last_words.decode(errors="replace")

    async def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()

    async def _listen(self) -> None:
        while self._process.stderr and (more := await self._process.stderr.read(4096)):
            self._last_words = (self._last_words + more)[-4096:]


@contextlib.asynccontextmanager
async def spawn(module: str, environ: Mapping[str, str], *, quiet: bool) -> AsyncIterator[Child]:
    """Run a module that calls `work`, for the length of the block. A quiet one is kept off the terminal."""
    try:
        process = await start_module(module, environ=environ, quiet=quiet)
    except OSError as error:
        raise LocalModelError(
            f"Could not start a process for the local model ({error.strerror}). Close other programs and start again."
        ) from error
    child = Child(process)
    try:
        yield child
    finally:
        await child.kill()


def work(job: Callable[..., str]) -> None:
    """The child's end: call `job` with the request, answer, and stay for as long as the parent does."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not pass for the answer
    request = json.loads(sys.stdin.readline())
    lifeline = _tie_to_parent()
    try:
        answer = {"result": job(**request)}
    except LocalModelError as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), file=answers, flush=True)
    lifeline.join()


def _tie_to_parent() -> threading.Thread:
    def exit_at_end_of_input() -> None:
        os.read(0, 1)
        os._exit(0)

    if sys.platform == "linux":
        import fcntl

        # No thread runs while llama.cpp loads a model, but SIGIO, sent when the pipe closes, is fatal even then.
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    lifeline = threading.Thread(target=exit_at_end_of_input, daemon=True)
    lifeline.start()
    return lifeline
