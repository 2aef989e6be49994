"""The project's servers: one connection each, and their tools in the project."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.config.mcp import servers_named
from gateway.config.project import Seed
from gateway.config.sandbox import sandbox_terms
from gateway.core.tasks import repeating
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import Result
from gateway.features.mcp import acceptance, accounts
from gateway.features.mcp.acceptance import Definitions, Ledger
from gateway.features.mcp.connection import Connection, import_sdk
from gateway.features.mcp.definitions import Definition, Offer, has_person
from gateway.features.mcp.inspection import name_faults, with_offers
from gateway.features.mcp.personal import PersonalConnection, as_shown_to
from gateway.hitl.alerts import alert
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services
from gateway.storage.telemetry.health import MCP_SERVER

DECISIONS_EVERY = 2


class Servers:
    """The connections to the project's servers. Only accepted definitions of their tools get into the project."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.connections: dict[str, Connection] = {}
        self._tasks: dict[Connection, asyncio.Task[None]] = {}
        self._reported: set[str] = set()
        self._ledgers: dict[str, Ledger | None] = {}
        self._held: dict[str, Definitions] = {}
        self._reviewing = asyncio.Lock()
        self._shared_accounts: dict[str, bytes] = {}

    async def start(self) -> None:
        """It does not wait for any server."""
        if names := list(self._services.project.settings.tools.mcp):
            await import_sdk()
            for name in names:
                self._ledgers[name] = await self._services.store.read(acceptance.ledger_of, name)
                connection = self._connection(name, await self._services.store.read(acceptance.recall, name))
                await asyncio.to_thread(connection.recall)
                self._connect(connection)
            self._publish()

    async def close(self) -> None:
        for connection in list(self.connections.values()):
            self._disconnect(connection)
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def follow_settings(self) -> None:
        """After a reload. A server whose settings have changed is restarted, and its tools get the new ones at once."""
        services, earlier = self._services, dict(self.connections)
        wanted = services.project.settings.tools.mcp
        for name, connection in earlier.items():
            if connection.settings != wanted.get(name) or connection.sandbox_terms != sandbox_terms(
                services.project, name
            ):
                self._disconnect(connection)
        for name in wanted.keys() - self.connections.keys():
            connection = self._connection(name, list(earlier[name].offer.sources.values()) if name in earlier else ())
            connection.recall()
            self._connect(connection)
        if wanted or earlier:
            self._publish()
            services.spawn(self._report_faults())
        for name in earlier.keys() - wanted.keys():
            services.spawn(services.store.write_until_stored(acceptance.review, services.project, name, Offer(())))
            services.spawn(services.store.write_until_stored(acceptance.note_listing, services.project, name, ()))
        for connection in self.connections.values():
            if connection.confirmed and self._held[connection.name]:  # a seed may list one of them now
                services.spawn(self._review(connection))

    async def follow_decisions(self) -> None:
        """Reviewers may decide in another process, such as a command's."""
        for name, connection in list(self.connections.items()):
            if self._held.get(name) and connection.confirmed:
                ledger = await self._services.store.read(acceptance.ledger_of, name)
                if ledger != self._ledgers.get(name):
                    await self._review(connection)

    async def follow_accounts(self) -> None:
        """People revoke their accounts, and the operator signs in, in any process."""
        services = self._services
        if not any(connection.settings.auth for connection in self.connections.values()):
            return
        from gateway.features.mcp.oauth import give_up

        shared = await services.store.read(accounts.accounts_of, services.project, None)
        earlier, self._shared_accounts = self._shared_accounts, {row.endpoint: row.value for row in shared}
        for connection in self.connections.values():
            endpoint = accounts.endpoint_of(connection.settings)
            if self._shared_accounts.get(endpoint) != earlier.get(endpoint):
                connection.account_changed()
        for row in await services.store.read(accounts.revoked):
            await give_up(services.project, services.store, services.keys, services.secrets, row)

    def held_for(self, seed: Seed) -> list[str]:
        """The servers of which the seed lacks a tool, until reviewers accept it."""
        is_for = self._services.project.code.is_for
        return [server for server, held in self._held.items() if any(is_for(name, seed.settings) for name in held)]

    def named_by(self, patterns: Sequence[str]) -> list[Connection]:
        return [self.connections[name] for name in servers_named(patterns, self.connections)]

    def personal(self, patterns: Sequence[str]) -> list[PersonalConnection]:
        return [each for each in self.named_by(patterns) if isinstance(each, PersonalConnection)]

    def _connection(self, name: str, known: Sequence[Definition]) -> Connection:
        settings = self._services.project.settings.tools.mcp[name]
        kind = PersonalConnection if settings.auth == "person" else Connection
        return kind(self._services, name, settings, known, self._take, self._alert)

    def _connect(self, connection: Connection) -> None:
        self.connections[connection.name] = connection
        task = self._tasks[connection] = asyncio.create_task(connection.run())
        task.add_done_callback(lambda _: self._tasks.pop(connection))

    def _disconnect(self, connection: Connection) -> None:
        del self.connections[connection.name]
        self._tasks[connection].cancel()
        self._services.health.forget(MCP_SERVER, connection.name)

    def _publish(self) -> None:
        project, offers = self._services.project, {name: each.offer for name, each in self.connections.items()}
        self._held = {
            name: acceptance.held_back(project, name, offers[name], self._ledgers.get(name)) for name in offers
        }
        usable = {name: offers[name].without(self._held[name]) for name in offers}
        self._services.replace_project(with_offers(project, usable))

    async def _review(self, connection: Connection) -> None:
        services, name = self._services, connection.name
        async with self._reviewing:
            if self.connections.get(name) is connection:
                self._ledgers[name] = await services.store.write_until_stored(
                    acceptance.review, services.project, name, connection.offer
                )
                self._publish()

    async def _take(self, connection: Connection) -> None:
        await self._review(connection)
        services = self._services
        await services.store.write_until_stored(
            acceptance.note_listing, services.project, connection.name, connection.offer.definitions
        )
        await self._report_faults()

    async def _report_faults(self) -> None:
        everything = {name: each.offer for name, each in self.connections.items()}  # a held tool is not misspelt
        offers = {name: each.offer for name, each in self.connections.items() if each.confirmed}
        faults = dict.fromkeys(name_faults(with_offers(self._services.project, everything), offers))
        new, self._reported = [fault for fault in faults if fault not in self._reported], set(faults)
        if new:
            await self._alert("\n".join(new))

    async def _alert(self, text: str) -> None:
        await self._services.store.write_until_stored(alert, self._services.project, self._services.secrets.mask(text))


@contextlib.asynccontextmanager
async def open_servers(services: Services) -> AsyncIterator[Servers]:
    servers = Servers(services)
    try:
        await servers.start()
        services.on_reload(servers.follow_settings)
        async with (
            repeating(services.clock, servers.follow_decisions, DECISIONS_EVERY),
            repeating(services.clock, servers.follow_accounts, DECISIONS_EVERY),
        ):
            yield servers
    finally:
        await servers.close()


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    """Has a turn wait for servers that are just starting. It comes before the source of the tools."""
    patterns = ctx.seed.settings.tools
    if ctx.project.personal_servers:  # also for a seed that reaches one only through another
        agent = replace(agent, history=list(as_shown_to(ctx, agent.history)))
    if not servers_named(patterns, ctx.project.settings.tools.mcp):
        return agent

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        servers = await ctx.resource(open_servers)
        for connection in servers.named_by(patterns):
            await connection.started()
        await servers.follow_decisions()
        held = ", ".join(servers.held_for(ctx.seed))
        return prompt.note(
            held and f"Some tools of {held} have changed, and you lack them until reviewers accept that."
        )

    async def executor(turn: Turn, call: Call) -> Result | Deferred:
        servers = await ctx.resource(open_servers)
        if turn.deferred:  # an approval is good for one run, which must not be lost to a server that is slow to start
            for connection in servers.named_by([call.tool]):
                await connection.connected()
        for personal in servers.personal([call.tool]):
            call = await personal.or_sign_in(ctx, call)
        return await agent.executor(turn, call)

    return replace(agent, executor=executor).with_source(source)


async def with_sign_ins(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    """A tool for signing in to each of the seed's servers that shows its tools only after that."""
    patterns = ctx.seed.settings.tools
    if not (ctx.project.personal_servers and servers_named(patterns, ctx.project.personal_servers) and has_person(ctx)):
        return tools
    closed = (each for each in (await ctx.resource(open_servers)).personal(patterns) if not each.lists_for_anyone)
    return {each.sign_in_tool.name: each.sign_in_tool for each in closed} | dict(tools)


async def start(services: Services) -> None:
    await services.resource(open_servers)
