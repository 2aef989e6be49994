"""The project's servers: one connection each, and their tools in the project."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

from gateway.alerts import alert
from gateway.config.mcp import servers_named
from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Call, Parked, Turn
from gateway.mcp import records
from gateway.mcp.connection import Connection, import_sdk
from gateway.mcp.definitions import Definition
from gateway.mcp.looking import with_offers
from gateway.mcp.name_checks import name_faults
from gateway.runtime import Runtime
from gateway.scene import Scene
from gateway.tools.running import Result


class Servers:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.connections: dict[str, Connection] = {}
        self._tasks: dict[Connection, asyncio.Task[None]] = {}
        self._reported: set[str] = set()

    async def start(self) -> None:
        """It does not wait for any server."""
        if names := list(self._runtime.project.settings.tools.mcp):
            await import_sdk()
            for name in names:
                self._connect(name, await self._runtime.store.read(records.recall, name))
            self._publish()

    async def close(self) -> None:
        for connection in list(self.connections.values()):
            self._disconnect(connection)
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def follow_settings(self) -> None:
        """After a reload. A server whose settings have changed is restarted, and its tools get the new ones at once."""
        runtime, earlier = self._runtime, dict(self.connections)
        wanted = runtime.project.settings.tools.mcp
        for name, connection in earlier.items():
            if connection.settings != wanted.get(name):
                self._disconnect(connection)
        for name in wanted.keys() - self.connections.keys():
            self._connect(name, earlier[name].offer.definitions if name in earlier else ())
        if wanted or earlier:
            self._publish()
            runtime.spawn(self._report_faults())
        for name in earlier.keys() - wanted.keys():
            runtime.spawn(runtime.store.insist(records.note_listing, runtime.project, name, ()))

    def named_by(self, patterns: Sequence[str]) -> list[Connection]:
        return [self.connections[name] for name in servers_named(patterns, self.connections)]

    def _connect(self, name: str, known: Sequence[Definition]) -> None:
        settings = self._runtime.project.settings.tools.mcp[name]
        connection = self.connections[name] = Connection(self._runtime, name, settings, known, self._take, self._alert)
        task = self._tasks[connection] = asyncio.create_task(connection.run())
        task.add_done_callback(lambda _: self._tasks.pop(connection))

    def _disconnect(self, connection: Connection) -> None:
        del self.connections[connection.name]
        self._tasks[connection].cancel()

    def _publish(self) -> None:
        offers = {name: connection.offer for name, connection in self.connections.items()}
        self._runtime.project = with_offers(self._runtime.project, offers)

    async def _take(self, connection: Connection) -> None:
        self._publish()
        runtime = self._runtime
        await runtime.store.insist(records.note_listing, runtime.project, connection.name, connection.offer.definitions)
        await self._report_faults()

    async def _report_faults(self) -> None:
        offers = {name: each.offer for name, each in self.connections.items() if each.confirmed}
        faults = dict.fromkeys(name_faults(self._runtime.project, offers))
        new, self._reported = [fault for fault in faults if fault not in self._reported], set(faults)
        if new:
            await self._alert("\n".join(new))

    async def _alert(self, text: str) -> None:
        await self._runtime.store.insist(alert, self._runtime.project, self._runtime.secrets.mask(text))


@contextlib.asynccontextmanager
async def open_servers(runtime: Runtime) -> AsyncIterator[Servers]:
    servers = Servers(runtime)
    try:
        await servers.start()
        runtime.on_reload.append(servers.follow_settings)
        yield servers
    finally:
        await servers.close()


def equip(scene: Scene, agent: Agent) -> Agent:
    """Has a turn wait for servers that are just starting. It comes before the source of the tools."""
    patterns = scene.seed.settings.tools
    if not servers_named(patterns, scene.runtime.project.settings.tools.mcp):
        return agent

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        for connection in (await scene.runtime.part(open_servers)).named_by(patterns):
            await connection.started()
        return prompt

    async def door(turn: Turn, call: Call) -> Result | Parked:
        if turn.parked:  # an approval is good for one run, which must not be lost to a server that is slow to start
            for connection in (await scene.runtime.part(open_servers)).named_by([call.tool]):
                await connection.connected()
        return await agent.door(turn, call)

    return replace(agent, door=door).with_source(source)
