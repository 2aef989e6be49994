"""Work for a child process: unlike a thread, it can be held to a memory limit, and killed, and it slows no turn."""

import asyncio
import contextlib
import functools
import json
import logging
import math
import os
import re
import resource
import signal
import sys
from asyncio.subprocess import PIPE
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

log = logging.getLogger(__name__)

MOST_OF_A_KIND = 2
MOST_MEMORY = 1 << 30
KEPT_OF_STDERR = 16_384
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


class StderrTail(asyncio.Protocol):
    """The end of a child's standard error, which stays out of the gateway's log unless the child fails."""

    def __init__(self, on_close: Callable[[], None] = lambda: None) -> None:
        self._on_close, self._tail, self._closed = on_close, b"", asyncio.Event()

    async def open(self) -> TextIO:
        """The end of a pipe to give the child. Close it once the child has started."""
        reading, writing = os.pipe()
        theirs = os.fdopen(writing, "w")
        self.pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: self, os.fdopen(reading, "rb", 0))
        return theirs

    def data_received(self, data: bytes) -> None:
        self._tail = (self._tail + data)[-KEPT_OF_STDERR:]

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()
        self._on_close()

    @property
    def text(self) -> str:
        return self._tail.decode(errors="replace").strip()

    async def at_exit(self) -> str:
        await self._closed.wait()
        return self.text


@dataclass(frozen=True, eq=False)
class Child:
    """A child process, with pipes to it."""

    process: asyncio.subprocess.Process
    stderr: StderrTail

    async def ask(self, request: Mapping[str, object]) -> bytes:
        """Send a line of JSON, and wait for a line. It is empty if the child has died."""
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        return await self.process.stdout.readline()

    async def ended(self) -> str:
        """Wait for the child to end, and say how it did."""
        code = await self.process.wait()
        return f"signal {-code}" if code < 0 else f"exit code {code}"

    def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()

    async def aclose(self) -> None:
        self.kill()
        with contextlib.closing(self.stderr.pipe):
            await self.process.communicate()  # unlike `wait`, it also empties a full pipe


async def start_python(*arguments: str | Path, quiet: bool = True, **options: Any) -> Child:
    """Only a child that is not `quiet` writes to the terminal. Raises OSError."""
    stderr = StderrTail()
    with await stderr.open() as pipe:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, *arguments),
            stdin=PIPE,
            stdout=PIPE,
            stderr=pipe if quiet else None,
            start_new_session=True,  # Ctrl-C is for the gateway, which may have turns to finish first
            **options,
        )
    return Child(process, stderr)


async def start_module(module: str, *arguments: str, environ: Mapping[str, str], quiet: bool = True) -> Child:
    """Run one of our modules, without the folders in which a user's own module would hide our packages."""
    path = os.pathsep.join(folder for folder in sys.path if not _shadows_ours(folder))
    return await start_python("-P", "-m", module, *arguments, quiet=quiet, env={**environ, "PYTHONPATH": path})


def _shadows_ours(entry: str) -> bool:
    folder = Path(entry).resolve()
    files = ("gateway.py", "gateway/__init__.py", "channels.py", "channels/__init__.py")
    return folder != Path(__file__).resolve().parents[2] and any(os.access(folder / file, os.F_OK) for file in files)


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
                output, _ = await child.process.communicate(data)
                stderr = await child.stderr.at_exit()
        except TimeoutError:
            raise Unreadable(TOO_HARD) from None
        finally:
            await child.aclose()
    if child.process.returncode == 0:
        return output
    if child.process.returncode == _REFUSED:
        raise Unreadable(output.decode())
    log.error("%s ended with %s: %s", module, await child.ended(), stderr[-1000:])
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
