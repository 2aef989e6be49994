"""The two ways to a server: a child process, and streamable HTTP.

Both repair JSON that escapes half a character, as a server in JavaScript writes when it cuts a text inside an emoji.
The SDK would refuse the whole answer, and so lose the result of a call that has run.
"""

import asyncio
import codecs
import contextlib
import json
import logging
import os
import re
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from mcp.client import Transport
from mcp.client.oauth import Challenge
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from gateway.config.mcp import McpServer, revealed
from gateway.core.child_process import StderrTail
from gateway.features.mcp.results import LARGEST_FILE, MOST_FILES
from gateway.security.bubblewrap import Sandbox

CONNECT_TIMEOUT = 15
LARGEST_EVENT = MOST_FILES * LARGEST_FILE * 3 // 2  # with room for Base64. The SDK's own limit is 1 MiB
_ANSWER_TYPES = ("application/json", "text/event-stream")

# It logs a traceback for each stray line that a server prints, with an excerpt that may cut a secret in two.
logging.getLogger("mcp.client.stdio").setLevel(logging.CRITICAL)
ENCODING = "seedgate_mended_json"
"""UTF-8, mended as it is read. A codec is the SDK's only way into a child's output."""

_ESCAPE = re.compile(
    rb"""\\(?:
        \\ | ud[89ab][0-9a-f]{2} \\ud[c-f][0-9a-f]{2}
        | (?P<unfinished> (?:u[0-9a-f]{0,4} (?:\\ (?:u[0-9a-f]{0,3})? )? )? \Z)
        | (?P<lone> ud[89a-f][0-9a-f]{2})
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class HttpRefusal(httpx2.RequestError):
    """An HTTP error from a server. The request was turned away before the server acted on it."""


@contextlib.asynccontextmanager
async def child(
    settings: McpServer, folder: Path, stderr: StderrTail, sandbox: Sandbox | None
) -> AsyncIterator[Transport]:
    """The SDK adds HOME, LOGNAME, PATH, SHELL, TERM and USER to `env`, and nothing else."""
    program, *arguments = settings.command
    program = os.path.expanduser(program)  # noqa: ASYNC240, PTH111 (a Path would drop the ./ of ./server)
    if sandbox:
        program, *arguments = await asyncio.to_thread(sandbox.command, [program, *arguments], folder, {})
    parameters = StdioServerParameters(
        command=program, args=arguments, env=revealed(settings.env), cwd=folder, encoding=ENCODING
    )
    with await stderr.open() as theirs, contextlib.closing(stderr.pipe):
        async with stdio_client(parameters, theirs) as streams:
            theirs.close()
            yield contextlib.nullcontext(streams)


@contextlib.asynccontextmanager
async def http(url: str, settings: McpServer, auth: httpx2.Auth | None = None) -> AsyncIterator[Transport]:
    timeout = httpx2.Timeout(CONNECT_TIMEOUT, read=None)  # each call has its own
    hooks: dict[str, list[Callable[..., Any]]] = {"response": [partial(_check_status, auth is not None), repair_body]}
    headers = {"Accept-Encoding": "identity", **revealed(settings.headers)}
    async with httpx2.AsyncClient(auth=auth, headers=headers, timeout=timeout, event_hooks=hooks) as client:
        yield streamable_http_client(
            url, http_client=client, max_sse_event_size=LARGEST_EVENT, keep_open_on_network_error=True
        )


async def _check_status(has_oauth: bool, response: httpx2.Response) -> None:
    """The SDK would report these as the server's own answer, without the status."""
    request, status = response.request, f"HTTP {response.status_code} {response.reason_phrase}"
    if request.method != "POST":
        return
    if has_oauth and Challenge.from_response(response, str(request.url)):  # which OAuth takes up
        return
    if response.status_code in (401, 403):
        advice = "The account may not do this" if has_oauth else "Check its `headers`, or set `auth` for OAuth"
        raise HttpRefusal(f"it answered {status}. {advice}")
    content_type = response.headers.get("content-type", "").lower()
    has_answer = response.status_code != 202 and content_type.startswith(_ANSWER_TYPES)
    unanswered = response.is_server_error or (response.is_success and not has_answer)
    if unanswered and json.loads(request.content).get("method") == "tools/call":
        raise httpx2.RequestError(f"it answered {status}, with no result")  # the call may have gone through


class SurrogateFilter:
    """A filter for one stream. An escape at the end of a chunk waits for the next."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, chunk: bytes) -> bytes:
        data, self._held = self._held + chunk, b""
        return _ESCAPE.sub(self._mend, data)

    def _mend(self, escape: re.Match[bytes]) -> bytes:
        if escape["unfinished"] is not None:
            self._held = escape[0]
            return b""
        return rb"\ufffd" if escape["lone"] else escape[0]


class _Decoder(codecs.IncrementalDecoder):
    def __init__(self, errors: str = "strict") -> None:
        super().__init__(errors)
        self._mender, self._utf8 = SurrogateFilter(), codecs.getincrementaldecoder("utf-8")(errors)

    def decode(self, input: Any, final: bool = False) -> str:
        return self._utf8.decode(self._mender.feed(bytes(input)), final)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, source: httpx2.AsyncByteStream) -> None:
        self._source = source

    async def __aiter__(self) -> AsyncIterator[bytes]:
        mender = SurrogateFilter()
        async for chunk in self._source:
            yield mender.feed(chunk)

    async def aclose(self) -> None:
        await self._source.aclose()


async def repair_body(response: httpx2.Response) -> None:
    """A response hook. It sees the bytes as they were sent, so ask for them uncompressed."""
    is_plain = response.headers.get("content-encoding", "identity") == "identity"
    if is_plain and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Body(response.stream)


_UTF8 = codecs.lookup("utf-8")
codecs.register({ENCODING: codecs.CodecInfo(_UTF8.encode, _UTF8.decode, incrementaldecoder=_Decoder)}.get)
