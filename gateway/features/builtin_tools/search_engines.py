"""The web search providers. Each gives hits with a `url` and, where known, a `title`, `snippet` and `date`."""

import asyncio
import html
from collections.abc import Awaitable, Callable
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from gateway.features.builtin_tools.vendors import DOWN, LONGEST_FIELD, Vendor, rows_at, table_at, text_at

Hit = dict[str, str]
BRAVE_MOST_HITS, BRAVE_MOST_WORDS = 20, 50


class Search(NamedTuple):
    words: str
    most: int
    category: str | None = None


async def _serper(vendor: Vendor, search: Search) -> list[Hit]:
    body = {"q": search.words, "num": search.most}
    answer = vendor.parsed(await vendor.send("/search", headers={"X-API-KEY": vendor.key}, body=body))
    return table_at(answer, "organic", title="title", url="link", snippet="snippet", date="date")


async def _serpapi(vendor: Vendor, search: Search) -> list[Hit]:
    query = {"api_key": vendor.key, "engine": "google", "q": search.words, "num": search.most}
    answer = await vendor.get("/search.json", query)
    if text_at(answer, "search_metadata.status") == "Error":  # an `error` beside `Success` only means no results
        raise vendor.failure(DOWN)
    return table_at(answer, "organic_results", title="title", url="link", snippet="snippet", date="date")


async def _brave(vendor: Vendor, search: Search) -> list[Hit]:
    words = " ".join(search.words.split()[:BRAVE_MOST_WORDS])[:400]
    query = {"q": words, "count": min(search.most, BRAVE_MOST_HITS), "text_decorations": "false"}
    answer = await vendor.get("/res/v1/web/search", query, {"X-Subscription-Token": vendor.key})
    hits = table_at(answer, "web.results", title="title", url="url", snippet="description", date="page_age")
    return [{name: text if name == "url" else html.unescape(text) for name, text in hit.items()} for hit in hits]


async def _searxng(vendor: Vendor, search: Search) -> list[Hit]:
    response = await vendor.send("/search", {"q": search.words, "format": "json", "categories": search.category})
    if response.status == 403:
        raise vendor.failure("refuses to answer in JSON. An operator has to add `json` to its `search.formats`")
    answer = vendor.parsed(response)
    hits = table_at(answer, "results", title="title", url="url", snippet="content", date="publishedDate")
    if not hits and rows_at(answer, "unresponsive_engines"):
        raise vendor.failure("found nothing, but some of its engines did not answer. Try again later")
    return hits


async def _duckduckgo(vendor: Vendor, search: Search) -> list[Hit]:
    """It has no search API, so this reads the page that it serves to browsers without JavaScript."""
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = await vendor.send("/html/", None, form, urlencode({"q": search.words}).encode(), most_bytes=500_000)
    if response.status in (202, 403) or 'id="challenge-form"' in response.text:
        raise vendor.failure("takes this for a bot, and will not search. Try again later, or ask for a search key")
    if (hits := await asyncio.to_thread(_hits_on_page, vendor.accepted(response).text)) is None:
        raise vendor.failure("answered with a page that has no list of results")
    return hits


def _hits_on_page(text: str) -> list[Hit] | None:
    from bs4 import BeautifulSoup

    page, hits = BeautifulSoup(text, "html.parser"), []
    for result in page.select(".result:not(.result--ad)"):
        if link := result.select_one("a.result__a[href]"):
            snippet, target = result.select_one(".result__snippet"), str(link["href"])
            if "duckduckgo.com/l/?" in target:  # its own redirect
                target = parse_qs(urlsplit(target).query).get("uddg", [target])[0]
            hit = {"title": link.get_text(), "url": target, "snippet": snippet.get_text() if snippet else ""}
            hits.append({name: " ".join(value.split())[:LONGEST_FIELD] for name, value in hit.items() if value})
    return [hit for hit in hits if "url" in hit] if page.select_one("#links, .result, .no-results") else None


ENGINES: dict[str, Callable[[Vendor, Search], Awaitable[list[Hit]]]] = {
    "serper": _serper,
    "serpapi": _serpapi,
    "brave": _brave,
    "searxng": _searxng,
    "duckduckgo": _duckduckgo,
}
