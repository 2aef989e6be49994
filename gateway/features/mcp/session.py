"""One session with a server, through the official SDK."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import cast

import httpx2
import mcp_types as types
from mcp import Client
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from gateway.config.mcp import McpServer
from gateway.core.child_process import StderrTail
from gateway.core.secrets import Secrets
from gateway.core.tasks import in_background
from gateway.core.tool.execution import Result, shorten
from gateway.core.tool.signature import Arguments
from gateway.features.mcp import transports
from gateway.features.mcp.definitions import MOST_TOOLS, CutOff, Definition, ServerDown, SignInRequired
from gateway.features.mcp.results import result_of
from gateway.security.bubblewrap import Sandbox

START_TIMEOUT = 60  # npx and uvx download a server on its first start
LIST_TIMEOUT = 30
LONGEST_CAUSE = 500
RECEIPT_KEY = "seedgate/receipt"

_NEVER_ARRIVED = (httpx2.ConnectError, httpx2.ConnectTimeout, transports.HttpRefusal)
_OF_CHALLENGE = ("error", "scope", "resource_metadata")
_UNREADABLE_STREAM = "SSE stream failed"  # the SDK gives this the type and code of a server's own error


class Session:
    def __init__(self, client: Client, secrets: Secrets) -> None:
        self._client, self._secrets = client, secrets

    async def definitions(self) -> list[Definition]:
        """Raises `TimeoutError` if the server is slow, and `ServerDown` for anything else."""
        if self._client.server_capabilities.tools is None:
            return []
        found: list[Definition] = []
        cursor = None
        # Since the protocol of 2026 an empty cursor is one like any other. Older servers end a list with it.
        ends = (None,) if self._client.protocol_version in MODERN_PROTOCOL_VERSIONS else (None, "")
        async with asyncio.timeout(LIST_TIMEOUT):
            while len(found) <= MOST_TOOLS:
                try:
                    page = await self._client.list_tools(cursor=cursor)
                    found += map(self._definition, page.tools)
                except Exception as error:
                    raise _sign_in_for(error, self._secrets) or ServerDown(_cause(error)) from error
                if (cursor := page.next_cursor) in ends:
                    return found
        raise ServerDown(f"it lists more than {MOST_TOOLS:,} tools")

    async def call(self, name: str, arguments: Arguments, receipt: str | None = None) -> Result:
        """Raises `ServerDown` if the call never arrived, and `CutOff` if it may have."""
        meta = cast(types.RequestParamsMeta, {RECEIPT_KEY: receipt}) if receipt else None
        try:
            return result_of(await self._client.call_tool(name, arguments, meta=meta))
        except OAuthError as error:  # the SDK raises these only for a call that the server has not taken
            raise _sign_in_for(error, self._secrets) or ServerDown(_cause(error)) from error
        except MCPError as error:
            if isinstance(error, SessionNotFoundError) or isinstance(error.__cause__, _NEVER_ARRIVED):
                raise ServerDown(_cause(error)) from error
            unreadable = error.code == types.PARSE_ERROR or error.message.startswith(_UNREADABLE_STREAM)
            if isinstance(error, ConnectionClosedError) or unreadable:
                raise CutOff(_cause(error)) from error
            return Result(f"Error: {error.message}", "failed")
        except Exception as error:
            raise CutOff(_cause(error)) from error

    def _definition(self, tool: types.Tool) -> Definition:
        hints = tool.annotations or types.ToolAnnotations()
        said = {
            "name": tool.name,
            "description": tool.description or tool.title,
            "parameters": tool.input_schema,
            "read_only": hints.read_only_hint,
            "destructive": hints.destructive_hint,
            "idempotent": hints.idempotent_hint,
            "open_world": hints.open_world_hint,
        }
        return Definition(**{key: self._secrets.mask_all(value) for key, value in said.items() if value is not None})


@contextlib.asynccontextmanager
async def open_session(
    settings: McpServer,
    folder: Path,
    secrets: Secrets,
    on_news: Callable[[], None] | None,
    sandbox: Callable[[], Sandbox | None] = lambda: None,
    auth: httpx2.Auth | None = None,
) -> AsyncIterator[Session]:
    """`on_news` is called when the tools may have changed, or the server has exited. Any failure is `ServerDown`."""

    async def on_message(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification) and on_news:
            on_news()

    stderr = StderrTail(on_news or (lambda: None))
    try:
        if settings.url:
            way = transports.http(settings.url, settings, auth)
        else:
            way = transports.child(settings, folder, stderr, await asyncio.to_thread(sandbox))
        async with asyncio.timeout(START_TIMEOUT) as starting, way as transport:
            client = Client(transport, message_handler=on_message, cache=None, validate_tool_results=False)
            async with client, in_background(_listen(client, on_news)) if on_news else contextlib.nullcontext():
                starting.reschedule(None)
                yield Session(client, secrets)
    except Exception as error:
        if wanted := _sign_in_for(error, secrets):
            raise wanted from None
        last_lines = _last_lines(stderr.text)
        cause = _cause(error) + (f". It last wrote: {last_lines}" if last_lines else "")
        raise ServerDown(shorten(" ".join(secrets.mask(cause).split()), LONGEST_CAUSE)) from None


def _last_lines(stderr: str) -> str:
    """Node writes an error's message above its stack, and ends with its own version."""
    lines = stderr.splitlines()
    if lines and lines[-1].startswith("Node.js v"):
        lines = [line for line in lines if re.match(r"\w*Error\b", line)] or lines
    return "\n".join(lines[-3:])


async def _listen(client: Client, on_news: Callable[[], None]) -> None:
    """Since the protocol of 2026, a server announces changes only to those who ask."""
    with contextlib.suppress(Exception):  # an older server, or a lost stream: the list is also polled
        async with client.listen(tools_list_changed=True) as changes:
            async for _ in changes:
                on_news()


def _sign_in_for(error: BaseException, secrets: Secrets) -> SignInRequired | None:
    match error:
        case BaseExceptionGroup():
            return _sign_in_for(error.exceptions[0], secrets)
        case AuthorizationRequiredError():
            said = error.challenge.params if error.challenge else {}
            return SignInRequired({name: secrets.mask(said[name]) for name in _OF_CHALLENGE if name in said})
    return error if isinstance(error, SignInRequired) else None


def _cause(error: BaseException) -> str:
    match error:
        case BaseExceptionGroup():
            return _cause(error.exceptions[0])
        case ConnectionClosedError():
            return _cause(error.__cause__) if error.__cause__ else "it closed the connection"
        case TimeoutError() | httpx2.TimeoutException():
            return "it did not answer in time"
        case OSError(filename=str(program)):
            return f"`{program}` cannot be started: {error.strerror}"
        case MCPError(code=types.METHOD_NOT_FOUND):
            return f"it does not speak MCP here ({error.message})"
        case ValidationError():  # its own text quotes excerpts, which may cut a secret in two
            first = error.errors()[0]
            return f"its answer breaks the protocol at `{'.'.join(map(str, first['loc']))}`: {first['msg']}"
    return str(error) or type(error).__name__
