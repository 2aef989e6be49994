"""An HTTP request that passes the egress policy at every hop, and is held to a size and a time."""

import asyncio
import socket
from collections.abc import Mapping
from dataclasses import dataclass, replace

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from gateway.core.clock import format_duration
from gateway.core.decoding import decode_document
from gateway.security.egress.policy import BlockedAddress, EgressPolicy, FetchError

__all__ = ["BlockedAddress", "EgressPolicy", "FetchError", "Response", "fetch", "web_address"]

MOST_BYTES = 5_000_000
MOST_REDIRECTS = 5
LONGEST_ADDRESS = 8000
SECONDS = 20
USER_AGENT = "Mozilla/5.0 (compatible; Seedgate)"
_REDIRECTS = (301, 302, 303, 307, 308)
_FOR_ANY_HOST = ("accept", "accept-language", "content-type", "user-agent", "if-none-match", "if-modified-since")
_OURS_TO_SET = ("host", "content-length", "transfer-encoding", "connection", "upgrade")


@dataclass(frozen=True)
class Response:
    """An HTTP response.

    `url` is where the redirects ended. The names of `headers` are in lower case. If `cut`, there was more.
    """

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    mime: str
    charset: str | None = None
    cut: bool = False

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return decode_document(self.body, self.charset)[0]


@dataclass(frozen=True)
class _Request:
    method: str
    url: URL
    headers: Mapping[str, str]
    body: bytes | None

    def redirected(self, response: Response) -> "_Request":
        """As a browser would: credentials stay with their origin, and only 307 and 308 send a body again."""
        url = web_address(response.headers["location"], relative_to=self.url)
        same_origin = url.origin() == self.url.origin()
        headers = {name: value for name, value in self.headers.items() if same_origin or name in _FOR_ANY_HOST}
        moved = replace(self, url=url, headers=headers)
        return moved if response.status >= 307 or self.method == "HEAD" else replace(moved, method="GET", body=None)


async def fetch(
    url: str,
    egress: EgressPolicy,
    *,
    method: str = "GET",
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    most_bytes: int = MOST_BYTES,
    seconds: float = SECONDS,
    cut: bool = False,
) -> Response:
    """Any status is a response; all else raises `FetchError`.

    `most_bytes` counts after decompression. A longer body is an error, unless it may be `cut`.
    """
    given = {name.lower(): value for name, value in (headers or {}).items() if name.lower() not in _OURS_TO_SET}
    request = _Request(method.upper(), web_address(url), {"user-agent": USER_AGENT} | given, body)
    try:
        async with asyncio.timeout(seconds):
            for _ in range(MOST_REDIRECTS + 1):
                response = await _send(request, egress, most_bytes)
                if response.cut and not cut:
                    raise FetchError(f"the answer of {request.url.host} is larger than {most_bytes:,} bytes")
                if response.status not in _REDIRECTS or "location" not in response.headers:
                    return response
                request = request.redirected(response)
    except TimeoutError:
        raise FetchError(f"{request.url.host} did not answer within {format_duration(seconds)}") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise FetchError(f"{request.url.host} {_failure(error)}") from None
    raise FetchError(f"{request.url.host} redirects more than {MOST_REDIRECTS} times")


def web_address(text: str, relative_to: URL | None = None) -> URL:
    if len(text) > LONGEST_ADDRESS:
        raise FetchError(f"the address is longer than {LONGEST_ADDRESS:,} characters")
    try:
        url = (relative_to or URL()).join(URL(text.strip()))
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise BlockedAddress("only a whole http:// or https:// address can be opened")


async def _send(request: _Request, egress: EgressPolicy, most_bytes: int) -> Response:
    connector = aiohttp.TCPConnector(resolver=_Pinned(await egress.addresses(request.url.raw_host or "")))
    async with (
        aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout()) as session,
        session.request(
            request.method, request.url, headers=request.headers, data=request.body, allow_redirects=False
        ) as answer,
    ):
        body = bytearray()
        while answer.status not in _REDIRECTS and len(body) <= most_bytes and (chunk := await answer.content.readany()):
            body += chunk
        headers = {name.lower(): value for name, value in answer.headers.items()}
        kept, cut = bytes(body[:most_bytes]), len(body) > most_bytes
        return Response(str(request.url), answer.status, headers, kept, answer.content_type, answer.charset, cut)


def _failure(error: Exception) -> str:
    """In our own words, since aiohttp's repeat the address."""
    if isinstance(error, aiohttp.ClientSSLError):
        return "has no valid certificate"
    if isinstance(error, aiohttp.ClientConnectorError):
        return "could not be reached"
    if isinstance(error, ValueError):
        return "was not asked: the address, the method or a header is malformed"
    return "broke off, or sent something that is not HTTP"


class _Pinned(AbstractResolver):
    """A pinned DNS resolver. Answers with the addresses that the egress policy has passed."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        return [
            ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=socket.AI_NUMERICHOST)
            for address in self._addresses
        ]

    async def close(self) -> None:
        pass
