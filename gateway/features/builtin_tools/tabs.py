"""A conversation's open page, and the ways to read it."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING

from gateway.core.tool.definition import ToolError
from gateway.features.builtin_tools.access import MARGIN
from gateway.runtime.context import BuiltInContext
from gateway.storage.db.tables import Conversation

if TYPE_CHECKING:
    from playwright.async_api import Frame, Page


# Each script cuts what it reads inside the page, so that a huge page is never copied to the gateway.
TEXT = "most => (document.body?.innerText ?? document.documentElement.textContent).slice(0, most)"
HTML = "most => document.documentElement.outerHTML.slice(0, most)"
LINKS = """() => [...document.querySelectorAll('a[href]')].filter(a => /^https?:/.test(a.href) && a.href.length < 2000)
    .slice(0, 100).map(a => ({text: a.innerText.trim().slice(0, 100), url: a.href}))"""
CONTROLS = """() => [...document.querySelectorAll('input:not([type=hidden]), textarea, select, button')]
    .map((e, n) => ({
        selector: `input:not([type=hidden]), textarea, select, button >> nth=${n}`,
        ...e.name && {selector: `${e.localName}[name="${CSS.escape(e.name.slice(0, 200))}"]`},
        ...e.id && {selector: `#${CSS.escape(e.id.slice(0, 200))}`},
        type: e.type,
        label: (e.labels?.[0]?.innerText || e.ariaLabel || e.placeholder || e.innerText || '').trim().slice(0, 100),
    })).slice(0, 100)"""
ELEMENTS = """(found, [limit, names]) => found.slice(0, limit).map(e => ({
    text: (e.innerText ?? e.textContent).trim().slice(0, 2000),
    ...Object.fromEntries(names.map(name => [name, e.getAttribute(name)?.slice(0, 2000) ?? null])),
}))"""


@contextlib.asynccontextmanager
async def open_page(context: BuiltInContext, may_open: bool = False) -> AsyncIterator["Page"]:
    from playwright.async_api import Error

    from gateway.features.builtin_tools.chromium import open_chromium

    ctx, conversation = context.turn_context, context.turn_context.conversation
    row = await ctx.store.read(lambda tx: tx.get(Conversation, id=conversation))
    chromium = await ctx.resource(open_chromium)
    session = await chromium.session(conversation, row.cleared if row else 0, may_open)
    try:
        yield session.page
    except Error as error:
        if "ERR_SOCKS" in error.message and session.proxy.failure:
            raise session.proxy.failure from None
        raise ToolError(_explained(error.name, error.message)) from None
    except asyncio.CancelledError:  # the page may be spinning for ever
        ctx.spawn(chromium.close(conversation))
        raise


def _explained(kind: str | None, message: str) -> str:
    """In our own words: Playwright's repeat the arguments, and a result must not seem to give the model's address."""
    if network := re.search(r"net::ERR_[A-Z_]+", message):
        return f"the page could not be loaded ({network[0]})."
    if kind == "TimeoutError":
        return "the page did not finish loading, or nothing usable matched the selector, in time."
    if "Download is starting" in message:
        return "that address is a download, which the browser does not take."
    return "the selector is not valid." if "selector" in message else "the browser could not do that on this page."


async def where(page: "Page") -> dict[str, object]:
    return {"url": page.url[:2000], "title": (await page.title())[:300]}


async def read(context: BuiltInContext, page: "Page", script: str, most: int) -> str:
    text = context.turn_context.secrets.mask(str(await page.evaluate(script, most + MARGIN)))
    return text if len(text) <= most else f"{text[:most]}\n[cut: only the first {most:,} characters are shown]"


@contextlib.contextmanager
def navigation(page: "Page") -> Iterator[asyncio.Event]:
    """It is set when this tab moves on, or another opens."""
    navigated = asyncio.Event()

    def note(moved: "Frame | Page") -> None:
        if moved is page.main_frame or moved in page.context.pages:
            navigated.set()

    page.on("framenavigated", note)
    page.on("popup", note)
    try:
        yield navigated
    finally:
        page.remove_listener("framenavigated", note)
        page.remove_listener("popup", note)
