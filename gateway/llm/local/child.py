"""A child process that gives one answer, stays for as long as it is wanted, and cannot outlive its parent.

The request is a line of JSON on standard input, where no process list shows it. The parent then holds that
pipe open. However the parent ends, the system closes the pipe, and the child exits.
"""

import contextlib
import json
import os
import sys
import threading
from collections.abc import AsyncIterator, Callable, Mapping

from gateway.core.child_process import Child, start_module
from gateway.llm.local.errors import LocalModelError


async def ask(child: Child, **request: str | int) -> str | None:
    """Hand over the job, and wait for its result. None means that the child died without giving one."""
    answer: dict[str, str] = json.loads(await child.ask(request) or "{}")
    if "error" in answer:
        raise LocalModelError(answer["error"])
    return answer.get("result")


@contextlib.asynccontextmanager
async def spawn(module: str, environ: Mapping[str, str], *, quiet: bool) -> AsyncIterator[Child]:
    """Run a module that calls `work`, for the length of the block. A quiet one is kept off the terminal."""
    try:
        child = await start_module(module, environ=environ, quiet=quiet)
    except OSError as error:
        raise LocalModelError(
            f"Could not start a process for the local model ({error.strerror}). Close other programs and start again."
        ) from error
    async with contextlib.aclosing(child):
        yield child


def work(job: Callable[..., str]) -> None:
    """The child's end: call `job` with the request, answer, and stay for as long as the parent does."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints must not pass for the answer
    request = json.loads(sys.stdin.readline())
    watchdog = _exit_with_parent()
    try:
        answer = {"result": job(**request)}
    except LocalModelError as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), file=answers, flush=True)
    watchdog.join()


def _exit_with_parent() -> threading.Thread:
    def exit_at_end_of_input() -> None:
        os.read(0, 1)
        os._exit(0)

    if sys.platform == "linux":
        import fcntl

        # No thread runs while llama.cpp loads a model, but SIGIO, sent when the pipe closes, is fatal even then.
        fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    watchdog = threading.Thread(target=exit_at_end_of_input, daemon=True)
    watchdog.start()
    return watchdog
