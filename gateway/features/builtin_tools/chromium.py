"""One Chromium for the gateway, and in it a session with its own cookies and its own proxy for each conversation."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass

from playwright.async_api import Browser, BrowserContext, Error, Page, Playwright, async_playwright

from gateway.core.child_process import clean_environment
from gateway.core.tasks import repeating
from gateway.core.tool.definition import ToolError
from gateway.features.builtin_tools.access import egress_policy
from gateway.features.builtin_tools.requirements import find_program
from gateway.runtime.runtime import Services
from gateway.security.egress.proxy import HOST, Proxy

log = logging.getLogger(__name__)

MOST_SESSIONS = 8
IDLE_SECONDS = 15 * 60
ACTION_MILLISECONDS, LOADING_MILLISECONDS = 8000, 20_000
FLAGS = (
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",  # it can dial nothing but the sessions' proxies
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    # No proxy carries UDP. The headless shell and the whole browser spell the second flag differently.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)


@dataclass
class Session:
    """One conversation's browser context. `era` is the conversation's last `/new`."""

    context: BrowserContext
    proxy: Proxy
    opened: contextlib.AsyncExitStack
    era: int
    used_at: float

    @property
    def page(self) -> Page:
        """The newest tab, since a link may open in one."""
        return self.context.pages[-1]

    async def close_older_tabs(self, newest: Page) -> None:
        for page in self.context.pages[:-2]:  # the one before it stays, for a pop-up that closes itself
            with contextlib.suppress(Error):
                await page.close()


class Chromium:
    def __init__(self, services: Services, playwright: Playwright) -> None:
        self._services, self._playwright = services, playwright
        self._browser: Browser | None = None
        self._sessions: dict[str, Session] = {}
        self._changing = asyncio.Lock()

    async def session(self, conversation: str, era: int, may_open: bool) -> Session:
        async with self._changing:
            known = self._sessions.get(conversation)
            if known and not (known.era == era and known.context.pages and self._is_running):
                await self.close(conversation)
            if conversation not in self._sessions:
                if not may_open:
                    raise ToolError("no page is open in this conversation. Call browser_navigate first.")
                if len(self._sessions) >= MOST_SESSIONS:
                    await self.close(min(self._sessions, key=lambda each: self._sessions[each].used_at))
                self._sessions[conversation] = await self._open(era)
            self._sessions[conversation].used_at = self._services.clock.monotonic()
            return self._sessions[conversation]

    async def close(self, conversation: str) -> None:
        if session := self._sessions.pop(conversation, None):
            with contextlib.suppress(Error):
                await session.opened.aclose()

    async def close_idle(self, seconds: float = IDLE_SECONDS) -> None:
        """The browser goes with its last session."""
        async with self._changing:
            for conversation, session in list(self._sessions.items()):
                if self._services.clock.monotonic() - session.used_at >= seconds:
                    await self.close(conversation)
            if self._browser and not self._sessions:
                with contextlib.suppress(Error):
                    await self._browser.close()
                self._browser = None

    @property
    def _is_running(self) -> bool:
        return bool(self._browser and self._browser.is_connected())

    async def _open(self, era: int) -> Session:
        if not (self._browser and self._is_running):
            self._browser = await self._launch()
        proxy = Proxy(lambda: egress_policy(self._services.project))
        async with contextlib.AsyncExitStack() as opened:
            context = await self._browser.new_context(
                # Without this "bypass", Chromium would go round the proxy for loopback and link-local addresses.
                proxy={"server": await opened.enter_async_context(proxy.serving()), "bypass": "<-loopback>"},
                accept_downloads=False,
                service_workers="block",
            )
            opened.push_async_callback(context.close)
            context.set_default_timeout(ACTION_MILLISECONDS)
            context.set_default_navigation_timeout(LOADING_MILLISECONDS)
            await context.new_page()
            session = Session(context, proxy, opened.pop_all(), era, self._services.clock.monotonic())
        context.on("page", session.close_older_tabs)
        return session

    async def _launch(self) -> Browser:
        program = find_program(self._services.project.settings.tools)
        for sandbox in (True, False) if os.geteuid() else (False,):  # Chromium has no sandbox for root
            try:
                browser = await self._playwright.chromium.launch(
                    executable_path=program,
                    args=FLAGS,
                    env={**clean_environment()},
                    chromium_sandbox=sandbox,
                    handle_sigint=False,
                    handle_sigterm=False,
                    handle_sighup=False,
                )
            except Error as error:
                log.warning("Chromium did not start: %s", error.message[:1000])
                continue
            if not sandbox:
                log.warning(
                    "Chromium runs without its sandbox, which needs user namespaces and a user other than root."
                )
            return browser
        raise ToolError("the browser could not be started. The gateway's log has the cause.")


@contextlib.asynccontextmanager
async def open_chromium(services: Services) -> AsyncIterator[Chromium]:
    async with async_playwright() as playwright:
        chromium = Chromium(services, playwright)
        try:
            async with repeating(services.clock, chromium.close_idle, period=60):
                yield chromium
        finally:
            await chromium.close_idle(-float("inf"))
