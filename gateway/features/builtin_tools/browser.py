"""The browser tools. Those that only look at the open page send nothing out, so no trigger holds them."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gateway.core.tool.definition import File, ToolError, sequential, tool
from gateway.features.builtin_tools.access import MARGIN, egress_policy
from gateway.runtime.context import BuiltInContext
from gateway.storage.db.tables import Conversation

LONGEST_TEXT, LONGEST_SNAPSHOT = 50_000, 5000
TALLEST_SHOT = 10_000
SECONDS, NAVIGATION_SECONDS = 60, 10

Selector = Annotated[str, Field(min_length=1, max_length=1000, description="A CSS selector.")]
looks = tool(category="research", needs=["network"], read_only=True, untrusted=True, timeout=SECONDS)
acts = tool(category="research", open_world=True, timeout=SECONDS)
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


@sequential
@tool(category="research", read_only=True, open_world=True, timeout=SECONDS)
async def browser_navigate(
    url: str,
    context: BuiltInContext,
    wait_for: Literal["load", "domcontentloaded", "networkidle"] = "load",
    return_text: bool = True,
    return_links: bool = True,
    return_html: bool = False,
    max_text_length: Annotated[int, Field(ge=1, le=LONGEST_TEXT)] = LONGEST_TEXT,
) -> object:
    """Open a page in this conversation's browser, which runs its scripts.

    Args:
        url: A whole http:// or https:// address. Copy one that you were given exactly.
    """
    from gateway.security.egress.client import web_address

    address = web_address(url)
    await egress_policy(context.turn_context.project).addresses(address.raw_host or "")  # a refusal needs no browser
    async with open_page(context, may_open=True) as page:
        response = await page.goto(str(address), wait_until=wait_for)
        seen = await where(page) | {"status": response and response.status}
        if return_text:
            seen["text"] = await read(context, page, TEXT, max_text_length)
        if return_links:
            seen["links"] = await page.evaluate(LINKS)
        if return_html:
            seen["html"] = await read(context, page, HTML, max_text_length)
        return seen


@acts
async def browser_click(selector: Selector, context: BuiltInContext, wait_for_navigation: bool = False) -> object:
    """Click the first element of the open page that matches."""
    from playwright.async_api import Error

    async with open_page(context) as page:
        with navigation(page) as navigated:
            await page.locator(selector).first.click()
            with contextlib.suppress(Error, TimeoutError):  # it has clicked, so the model must not hear of a failure
                if wait_for_navigation:
                    await asyncio.wait_for(navigated.wait(), NAVIGATION_SECONDS)
                    await page.context.pages[-1].wait_for_load_state()
                return await where(page.context.pages[-1]) if page.context.pages else "Clicked, and the page closed."
        return "Clicked, but no page has finished loading since."


@acts
async def browser_type(
    selector: Selector,
    text: Annotated[str, Field(max_length=10_000)],
    context: BuiltInContext,
    delay: Annotated[int, Field(ge=0, le=1000)] = 0,
    clear: bool = False,
) -> str:
    """Type into the first field of the open page that matches.

    Args:
        delay: Milliseconds between keys.
        clear: Empty the field first.
    """
    async with open_page(context) as page:
        field = page.locator(selector).first
        await (field.clear() if clear else field.press("End"))
        await field.press_sequentially(text, delay=delay, timeout=0)
        return "Typed."


@sequential
@looks
async def browser_scrape(
    selector: Selector,
    context: BuiltInContext,
    limit: Annotated[int, Field(ge=1, le=200)] = 50,
    attributes: Annotated[tuple[Annotated[str, Field(pattern=r"^[\w-]{1,60}$")], ...], Field(max_length=10)] = (),
) -> object:
    """Give the text, and any `attributes`, of the elements of the open page that match."""
    async with open_page(context) as page:
        return await page.locator(selector).evaluate_all(ELEMENTS, [limit, list(attributes)]) or "Nothing matches."


@sequential
@looks
async def browser_snapshot(context: BuiltInContext, include_links: bool = True, include_forms: bool = True) -> object:
    """Describe the open page: the start of its text, its links, and its fields and buttons with their selectors."""
    async with open_page(context) as page:
        seen = await where(page) | {"text": await read(context, page, TEXT, LONGEST_SNAPSHOT)}
        if include_links:
            seen["links"] = await page.evaluate(LINKS)
        if include_forms:
            seen["controls"] = await page.evaluate(CONTROLS)
        return seen


@sequential
@looks
async def browser_screenshot(
    context: BuiltInContext,
    full_page: bool = False,
    selector: Selector | None = None,
    format: Literal["png", "jpeg"] = "png",
    quality: Annotated[int, Field(ge=0, le=100)] = 80,
) -> list[File | str]:
    """Post a picture of the open page, or of one element, in this chat. `quality` is for jpeg."""
    async with open_page(context) as page:
        size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
        width, height = await page.evaluate(size if full_page else "[innerWidth, innerHeight]")
        area = {"x": 0.0, "y": 0.0, "width": width, "height": height}
        if selector:
            if not (box := await page.locator(selector).first.bounding_box()):
                raise ToolError("that element is not visible.")
            left, top = await page.evaluate("[scrollX, scrollY]")
            area = {"x": box["x"] + left, "y": box["y"] + top, "width": box["width"], "height": box["height"]}
        width, height = min(area["width"], TALLEST_SHOT), min(area["height"], TALLEST_SHOT)
        picture = await page.screenshot(
            type=format,
            quality=quality if format == "jpeg" else None,
            full_page=full_page or bool(selector),
            clip={"x": area["x"], "y": area["y"], "width": width, "height": height},
        )
        file = File(f"page.{format}", picture, f"image/{format}")
        if (width, height) == (area["width"], area["height"]):
            return [file]
        whole = f"{area['width']:,.0f} by {area['height']:,.0f} pixels"
        return [file, f"[clipped: it shows only the first {width:,.0f} by {height:,.0f} of {whole}. Tell the person]"]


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
