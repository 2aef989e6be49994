"""Work for a child process: unlike a thread, it can be held to a memory limit, and killed, and it slows no turn."""

import asyncio
import contextlib
import functools
import logging
import math
import os
import re
import resource
import signal
import sys
from asyncio.subprocess import PIPE
from collections.abc import Callable, Mapping

log = logging.getLogger(__name__)

MOST_OF_A_KIND = 2
MOST_MEMORY = 1 << 30
TOO_HARD = "it takes too much time or memory to read"
_OUR_FAULT = "something went wrong on my side"
_REFUSED = 3
_ORDINARY = r"PATH|HOME|LANG|LC_\w+|TMPDIR|XDG_CACHE_HOME|LD_LIBRARY_PATH|PYTHONDONTWRITEBYTECODE"
_FOR_DOWNLOADS = r"HF_\w+|SSL_CERT_\w+|\w+_CA_BUNDLE|(?i:\w+_proxy)|TERM|COLUMNS"


class Unreadable(Exception):
    """A file that a child process could not read.

    The text is for the file's sender, and ends the sentence "I could not read X: …".
    """


def clean_environment(downloads: bool = False) -> dict[str, str]:
    """None of the gateway's secrets. A child that `downloads` a model also gets what the hub's client needs."""
    wanted = f"{_ORDINARY}|{_FOR_DOWNLOADS}" if downloads else _ORDINARY
    return {name: value for name, value in os.environ.items() if re.fullmatch(wanted, name)}


async def start_module(
    module: str, *arguments: str, environ: Mapping[str, str], quiet: bool = True
) -> asyncio.subprocess.Process:
    """Run one of our modules, with pipes to it. The standard error of a `quiet` one is a pipe too. Raises OSError."""
    return await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", module, *arguments),
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE if quiet else None,
        env={**environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # Ctrl-C is for the gateway, which may have turns to finish first
    )


async def in_child(module: str, data: bytes, *arguments: str, seconds: float, downloads: bool = False) -> bytes:
    """Give `data` to a module that calls `serve`, and return what it makes of it. Raises `Unreadable`."""
    environ = clean_environment(downloads)
    async with slots(module, MOST_OF_A_KIND):
        try:
            child = await start_module(module, str(math.ceil(seconds)), *arguments, environ=environ)
        except OSError as error:
            log.error("%s could not be started: %s", module, error.strerror)
            raise Unreadable(_OUR_FAULT) from None
        try:
            async with asyncio.timeout(seconds):
                output, complaints = await child.communicate(data)
        except TimeoutError:
            raise Unreadable(TOO_HARD) from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    if child.returncode == 0:
        return output
    if child.returncode == _REFUSED:
        raise Unreadable(output.decode())
    log.error("%s ended with %s: %s", module, child.returncode, complaints[-1000:].decode(errors="replace").strip())
    raise Unreadable(_OUR_FAULT)


def slots(purpose: str, count: int) -> asyncio.Semaphore:
    """The semaphore that all of this event loop's turns share for `purpose`."""
    return _slots(asyncio.get_running_loop(), purpose, count)


@functools.lru_cache(maxsize=16)
def _slots(loop: asyncio.AbstractEventLoop, purpose: str, count: int) -> asyncio.Semaphore:
    return asyncio.Semaphore(count)


def serve(convert: Callable[..., bytes], memory: int | None = MOST_MEMORY) -> None:
    """The child's end. `convert` gets the data, and then the arguments."""
    seconds, *arguments = sys.argv[1:]
    signal.alarm(int(seconds) + 1)  # in case the gateway is killed first
    os.nice(10)  # conversations come first
    logging.disable()  # a damaged file can draw warnings without end
    if memory:
        with contextlib.suppress(ValueError):  # macOS refuses, and so does a system whose own limit is lower
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        sys.stdout.buffer.write(convert(sys.stdin.buffer.read(), *arguments))
    except (Unreadable, MemoryError) as error:
        sys.stdout.buffer.write((TOO_HARD if isinstance(error, MemoryError) else str(error)).encode())
        sys.exit(_REFUSED)
