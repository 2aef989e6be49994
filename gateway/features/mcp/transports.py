"""The two ways to a server: a child process, and streamable HTTP."""

import contextlib
import json
import logging
import os
from collections.abc import AsyncIterator
from pathlib import Path

import httpx2
from mcp.client import Transport
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from gateway.config.mcp import McpServer, revealed
from gateway.core.child_process import StderrTail
from gateway.features.mcp import surrogates
from gateway.features.mcp.results import LARGEST_FILE, MOST_FILES

CONNECT_TIMEOUT = 15
LARGEST_EVENT = MOST_FILES * LARGEST_FILE * 3 // 2  # with room for Base64. The SDK's own limit is 1 MiB
_ANSWER_TYPES = ("application/json", "text/event-stream")

# It logs a traceback for each stray line that a server prints, with an excerpt that may cut a secret in two.
logging.getLogger("mcp.client.stdio").setLevel(logging.CRITICAL)


class HttpRefusal(httpx2.RequestError):
    """An HTTP error from a server. The request was turned away before the server acted on it."""


@contextlib.asynccontextmanager
async def child(settings: McpServer, folder: Path, stderr: StderrTail) -> AsyncIterator[Transport]:
    """The SDK adds HOME, LOGNAME, PATH, SHELL, TERM and USER to `env`, and nothing else."""
    program, *arguments = settings.command
    program = os.path.expanduser(program)  # noqa: ASYNC240, PTH111 (a Path would drop the ./ of ./server)
    parameters = StdioServerParameters(
        command=program, args=arguments, env=revealed(settings.env), cwd=folder, encoding=surrogates.ENCODING
    )
    with await stderr.open() as theirs, contextlib.closing(stderr.pipe):
        async with stdio_client(parameters, theirs) as streams:
            theirs.close()
            yield contextlib.nullcontext(streams)


@contextlib.asynccontextmanager
async def http(url: str, settings: McpServer) -> AsyncIterator[Transport]:
    timeout = httpx2.Timeout(CONNECT_TIMEOUT, read=None)  # each call has its own
    hooks = {"response": [_check_status, surrogates.mend_body]}
    headers = {"Accept-Encoding": "identity", **revealed(settings.headers)}
    async with httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks=hooks) as client:
        yield streamable_http_client(
            url, http_client=client, max_sse_event_size=LARGEST_EVENT, keep_open_on_network_error=True
        )


async def _check_status(response: httpx2.Response) -> None:
    """The SDK would report these as the server's own answer, without the status."""
    request, status = response.request, f"HTTP {response.status_code} {response.reason_phrase}"
    if request.method != "POST":
        return
    if response.status_code in (401, 403):
        raise HttpRefusal(f"it answered {status}. Check its `headers`")
    content_type = response.headers.get("content-type", "").lower()
    has_answer = response.status_code != 202 and content_type.startswith(_ANSWER_TYPES)
    unanswered = response.is_server_error or (response.is_success and not has_answer)
    if unanswered and json.loads(request.content).get("method") == "tools/call":
        raise httpx2.RequestError(f"it answered {status}, with no result")  # the call may have gone through
