"""Keeps one server connected, and makes its calls."""

import asyncio
import importlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import TYPE_CHECKING

from channels.backoff import backoff
from gateway.config.mcp import McpServer
from gateway.config.sandbox import sandbox_terms, server_sandbox
from gateway.core.tool.definition import ToolError
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments
from gateway.features.mcp.definitions import CutOff, Definition, Offer, ServerDown, SignInRequired, offer_of
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.runtime import Services
from gateway.storage.db.tables import Level
from gateway.storage.telemetry.health import MCP_SERVER, WORKING, Condition

if TYPE_CHECKING:
    from gateway.features.mcp.session import Session

log = logging.getLogger(__name__)

POLL_EVERY = 60
STEADY_AFTER = 60
PATIENCE_AT_START = 10
CHANGED = "the server has changed this tool since it was called, so it did not run."


async def import_sdk() -> None:
    """It takes a second, which the event loop cannot spare."""
    await asyncio.to_thread(importlib.import_module, "gateway.features.mcp.session")
    await asyncio.to_thread(importlib.import_module, "gateway.features.mcp.oauth")


def cause_of(server: str, error: Exception) -> str:
    if not isinstance(error, SignInRequired):
        return str(error) or "it did not answer in time"
    login = f"run `seedgate mcp login {server}`"
    if error.challenge.get("error") == "insufficient_scope":
        return f"it wants the scopes `{error.challenge.get('scope', '')}`. An operator has to set `scopes`, and {login}"
    return f"it wants a sign-in. An operator has to {login}"


def fix(server: str) -> str:
    return f"Check `tools.mcp.{server}` in gateway.yaml, and that the server is installed or running."


class Connection:
    """The connection to one MCP server.

    `offer` is what the server last listed, so that its tools stay defined while it is away.

    It is `confirmed` once the server has listed it to this connection.
    """

    def __init__(
        self,
        services: Services,
        name: str,
        settings: McpServer,
        known: Sequence[Definition],
        on_listed: Callable[["Connection"], Awaitable[None]],
        on_down: Callable[[str], Awaitable[None]],
    ) -> None:
        self._services, self.name, self.settings = services, name, settings
        self._on_listed, self._on_down = on_listed, on_down
        self.sandbox_terms = sandbox_terms(services.project, name)
        self.offer, self.confirmed = Offer(known), False
        self._session: Session | None = None
        self._calls_running = 0
        self._news, self._wanted = asyncio.Event(), asyncio.Event()
        self._attempt = self._first_attempt = asyncio.Event()
        self._patient_until = services.clock.monotonic() + PATIENCE_AT_START
        self._cause = self._refusal = ""

    def recall(self) -> None:
        """Offer the tools that are known from before. It takes long, unless their schemas have been checked already."""
        self.offer = self._offer(self.offer.definitions)

    async def started(self) -> None:
        """Wait for the first attempt to connect, but only in the first seconds."""
        clock = self._services.clock
        if not self._first_attempt.is_set() and clock.monotonic() < self._patient_until:
            await clock.wait(self._first_attempt, self._patient_until - clock.monotonic())

    async def connected(self) -> "Session | None":
        """If there is no session, there is one attempt at once, whatever the back-off."""
        if not self._session:
            self._wanted.set()
            await self._attempt.wait()
        return self._session

    async def run(self) -> None:
        try:
            await self._keep_connected()
        finally:
            self._cause = "it has been stopped"
            self._attempt.set()

    async def _keep_connected(self) -> None:
        clock, failures = self._services.clock, 0
        while True:
            began, attempt = clock.monotonic(), self._attempt
            try:
                await self._serve()
            except ServerDown as error:
                cause = cause_of(self.name, error)
                self._report(Condition(Level.FAILING, f"It cannot be reached: {cause.rstrip('.')}.", fix(self.name)))
                if attempt.is_set():
                    log.warning("The MCP server `%s` is lost, and is being restarted: %s", self.name, cause)
                else:
                    await self._failed(cause)
            failures = 1 if clock.monotonic() - began > STEADY_AFTER else failures + 1
            await clock.wait(self._wanted, backoff(failures, first=0.5, longest=POLL_EVERY))

    async def _failed(self, cause: str) -> None:
        is_news, self._cause = not self._cause, cause
        self._end_attempt()
        if is_news:
            await self._on_down(f"The MCP server `{self.name}` cannot be reached, and is being tried again: {cause}")

    def _report(self, condition: Condition) -> None:
        self._services.health.report(MCP_SERVER, self.name, condition)

    def _end_attempt(self) -> None:
        self._wanted.clear()
        self._attempt.set()
        self._attempt = asyncio.Event()

    async def _serve(self) -> None:
        await import_sdk()
        self._news.clear()
        async with self._open(None, self._news.set) as new:
            await self._adopt(await new.definitions())
            log.info("The MCP server `%s` is connected, with %d tools.", self.name, len(self.offer.tools))
            self._session = new
            self._reached()
            try:
                await self._watch(new)
            finally:
                self._session = None

    def _open(
        self, person: str | None, on_news: Callable[[], None] | None = None
    ) -> "AbstractAsyncContextManager[Session]":
        """With `auth`, it uses this person's account, or else the shared one."""
        from gateway.features.mcp.oauth import Account
        from gateway.features.mcp.session import open_session

        services = self._services
        auth = Account.of(services, self.name, person).auth if self.settings.auth else None
        folder, sandbox = services.project.path.parent, partial(server_sandbox, services.project, self.name)
        return open_session(self.settings, folder, services.secrets, on_news, sandbox, auth)

    def _reached(self) -> None:
        self._cause = ""
        self._report(WORKING)
        self._end_attempt()

    async def _watch(self, session: "Session") -> None:
        """Listing the tools finds changes, and a server that has died or hangs."""
        while True:
            await self._services.clock.wait(self._news, POLL_EVERY)
            self._news.clear()
            if not self._session:
                raise ServerDown("it stopped answering")
            try:
                await self._adopt(await session.definitions())
            except TimeoutError:
                if not self._calls_running:  # many servers do one thing at a time
                    raise

    async def _adopt(self, definitions: list[Definition]) -> None:
        if not self.confirmed or definitions != self.offer.definitions:
            self.offer, self.confirmed = await asyncio.to_thread(self._offer, definitions), True
            await self._on_listed(self)

    def _offer(self, definitions: Sequence[Definition]) -> Offer:
        return offer_of(self.name, self.settings, definitions, self._call)

    async def _call(self, definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
        try:
            async with asyncio.timeout(self._patience(context.turn_context)):
                session = await self._vouch_for(definition)
            self._calls_running += 1
            try:
                return await session.call(definition.name, arguments, context.receipt)
            finally:
                self._calls_running -= 1
        except (ServerDown, TimeoutError) as error:
            self._news.set()
            if isinstance(
                error, SignInRequired
            ):  # it may still list its tools, so nothing else would tell the operators
                await self._lacks_account(error)
            raise ToolError(self._unreachable(error)) from None
        except (CutOff, asyncio.CancelledError):  # it may have died, or hang
            self._news.set()
            raise

    @staticmethod
    def _patience(ctx: TurnContext) -> float:
        """For connecting. It is within the tool's own time-out, after which nobody could tell that nothing was sent."""
        return ctx.seed.settings.limits.tool_timeout / 2

    def _unreachable(self, error: Exception) -> str:
        return f"the MCP server `{self.name}` cannot be reached, so nothing ran: {cause_of(self.name, error)}"

    async def _lacks_account(self, error: SignInRequired) -> None:
        cause = cause_of(self.name, error)
        self._report(Condition(Level.FAILING, f"It refuses calls: {cause}."))
        if cause != self._refusal:
            self._refusal = cause
            await self._on_down(f"The MCP server `{self.name}` refuses calls: {cause}.")

    def account_changed(self) -> None:
        if self._session:
            self._refusal = ""
            self._report(WORKING)
            self._news.set()
        else:
            self._wanted.set()

    async def _vouch_for(self, definition: Definition) -> "Session":
        """A live session whose server still defines the tool as the guard and the reviewers saw it."""
        try:
            session, definitions = await self._listed()
        except ServerDown:
            if self._cause:  # a fresh attempt has just failed
                raise
            session, definitions = await self._listed()
        if definition not in definitions:
            self._news.set()
            raise ToolError(CHANGED)
        return session

    async def _listed(self) -> tuple["Session", list[Definition]]:
        if not (session := await self.connected()):
            raise ServerDown(self._cause)
        try:
            return session, await session.definitions()
        except ServerDown:
            if self._session is session:
                self._session = None
                self._news.set()
            raise
