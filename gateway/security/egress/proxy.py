"""A SOCKS5 proxy on loopback that dials only what the egress policy passes.

A browser that is given no other way out then cannot reach a private address by any means: a redirect, a frame, a
script's request or a WebSocket. It resolves no names itself, so there is no second look-up to rebind.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from ipaddress import ip_address

from gateway.security.egress.policy import EgressPolicy, FetchError

HOST = "127.0.0.1"
CONNECT_SECONDS = 10
MOST_CONNECTIONS = 128
_VERSION, _NO_LOGIN, _CONNECT, _BY_NAME = 5, 0, 1, 3
_ADDRESS_BYTES = {1: 4, 4: 16}
_GRANTED, _REFUSED = 0, 2

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Proxy:
    """The browser's SOCKS5 proxy.

    `egress` is asked at each connection. `failure` says why the latest one that failed did so.
    """

    def __init__(self, egress: Callable[[], EgressPolicy]) -> None:
        self._egress = egress
        self._connections: set[asyncio.Task[None]] = set()
        self.failure: FetchError | None = None

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Gives its address."""
        server = await asyncio.start_server(self._accept, HOST)
        try:
            yield f"socks5://{HOST}:{server.sockets[0].getsockname()[1]}"
        finally:
            server.close()
            for task in self._connections:
                task.cancel()
            await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MOST_CONNECTIONS:
            writer.close()
            return
        task = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(task)
        task.add_done_callback(self._connections.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError, EOFError, ValueError):
            try:
                async with asyncio.timeout(CONNECT_SECONDS):
                    far_reader, far_writer = await self._dial(*await _requested(reader, writer))
            except FetchError as error:
                self.failure = error
                writer.write(_reply(_REFUSED))
                return
            writer.write(_reply(_GRANTED))
            with contextlib.closing(far_writer):
                await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))

    async def _dial(self, host: str, port: int) -> Streams:
        for address in await self._egress().addresses(host):
            with contextlib.suppress(OSError):
                return await asyncio.open_connection(address, port)
        raise FetchError(f"{host} could not be reached")


async def _requested(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    version, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(bytes([_VERSION, _NO_LOGIN]))
    _, command, _, kind = await reader.readexactly(4)
    if (version, command) != (_VERSION, _CONNECT) or kind not in (_BY_NAME, *_ADDRESS_BYTES):
        raise ValueError("not a SOCKS5 request to connect")
    if kind == _BY_NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(_ADDRESS_BYTES[kind])))
    return host, int.from_bytes(await reader.readexactly(2))


def _reply(code: int) -> bytes:
    return bytes([_VERSION, code, 0, 1, *bytes(6)])


async def _relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    with contextlib.closing(sink), contextlib.suppress(OSError):
        while data := await source.read(1 << 16):
            sink.write(data)
            await sink.drain()
