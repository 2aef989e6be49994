"""Mends JSON that escapes half a character, as a server in JavaScript writes when it cuts a text inside an emoji.

The SDK would refuse the whole answer, and so lose the result of a call that has run.
"""

import codecs
import re
from collections.abc import AsyncIterator
from typing import Any

import httpx2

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


class Mender:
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
        self._mender, self._utf8 = Mender(), codecs.getincrementaldecoder("utf-8")(errors)

    def decode(self, input: Any, final: bool = False) -> str:
        return self._utf8.decode(self._mender.feed(bytes(input)), final)


class _Body(httpx2.AsyncByteStream):
    def __init__(self, source: httpx2.AsyncByteStream) -> None:
        self._source = source

    async def __aiter__(self) -> AsyncIterator[bytes]:
        mender = Mender()
        async for chunk in self._source:
            yield mender.feed(chunk)

    async def aclose(self) -> None:
        await self._source.aclose()


async def mend_body(response: httpx2.Response) -> None:
    """A response hook. It sees the bytes as they were sent, so ask for them uncompressed."""
    is_plain = response.headers.get("content-encoding", "identity") == "identity"
    if is_plain and isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Body(response.stream)


_UTF8 = codecs.lookup("utf-8")
codecs.register({ENCODING: codecs.CodecInfo(_UTF8.encode, _UTF8.decode, incrementaldecoder=_Decoder)}.get)
