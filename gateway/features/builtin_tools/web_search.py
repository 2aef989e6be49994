"""The tools that search the web. No result repeats the query, so that the model's words never pass for a source's."""

import asyncio
import html
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Annotated, Literal, NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from pydantic import BaseModel, Field

from gateway.agent.loop.agent import ModelDown
from gateway.config.project import Project
from gateway.core.tool.definition import ToolError, tool
from gateway.features.builtin_tools.requirements import SEARCH_ENGINES
from gateway.features.builtin_tools.vendors import (
    DOWN,
    LONGEST_FIELD,
    Query,
    Vendor,
    chosen,
    first_to_answer,
    rows_at,
    set_up,
    table_at,
    text_at,
)
from gateway.features.usage.models import ask
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.security.guardrails.verdicts import UnreadableVerdict, ask_for

Hit = dict[str, str]
BRAVE_MOST_HITS, BRAVE_MOST_WORDS = 20, 50

KEYLESS = "duckduckgo"
NOTHING = "Nothing was found."
RANK_DAMPING = 60  # the usual constant of reciprocal rank fusion

research_tool = tool(category="research", capabilities=["web_search"], read_only=True, open_world=True)

ANGLES = {
    "quick": ("",),
    "moderate": ("", "overview", "latest developments"),
    "comprehensive": ("", "overview", "latest developments", "studies and data", "criticism"),
}
SITES_NEEDED = {"low": 1, "medium": 2, "high": 3}
HITS_PER_CHECK = 6
WEIGHING = (
    'Compare the statement with the numbered results, and answer {"supports": [numbers], "contradicts": [numbers]}. '
    "List a result only if its own text clearly does so. Do not use what you know yourself."
)


class Search(NamedTuple):
    """A query. Each provider gives hits with a `url` and, where known, a `title`, `snippet` and `date`."""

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


@research_tool
async def web_search(
    query: Query,
    context: BuiltInContext,
    max_results: Annotated[int, Field(ge=1, le=50)] = 10,
    provider: Literal["serper", "serpapi", "brave", "searxng", "duckduckgo"] | None = None,
    category: Literal["general", "news", "images", "videos", "it", "science"] | None = None,
    multi_search: bool = False,
) -> object:
    """Search the web. Gives titles, addresses and snippets.

    Args:
        provider: Leave it out to use the best one that is set up.
        category: Only searxng has categories.
        multi_search: Ask every provider, and merge their results.
    """
    project = context.turn_context.project
    vendors = chosen(project, list(ENGINES), provider) if provider else providers(project)
    if has_category := category not in (None, "general"):
        vendors = [vendor for vendor in vendors if vendor.name == "searxng"] or vendors
    hits = await search(vendors, Search(query, max_results, category), multi_search)
    unheeded = has_category and vendors[0].name != "searxng"
    note = {"note": "This provider has no categories, so the whole web was searched."} if unheeded else {}
    return {"results": hits, **note} if hits else NOTHING


@research_tool
async def news_search(
    query: Query,
    context: BuiltInContext,
    sort_by: Literal["publishedAt", "relevancy", "popularity"] = "publishedAt",
    language: Annotated[str, Field(pattern="^[a-z]{2}$")] = "en",
    page_size: Annotated[int, Field(ge=1, le=20)] = 5,
) -> object:
    """Search recent news articles."""
    (vendor,) = chosen(context.turn_context.project, ["newsapi"])
    asked = {"q": query, "sortBy": sort_by, "language": language, "pageSize": page_size}
    answer = await vendor.get("/v2/everything", asked, {"X-Api-Key": vendor.key})
    if text_at(answer, "status") == "error":
        raise vendor.failure(f"{DOWN} ({text_at(answer, 'code')})")
    columns = {"title": "title", "url": "url", "snippet": "description", "source": "source.name", "date": "publishedAt"}
    articles = [row for row in table_at(answer, "articles", **columns) if row.get("title") != "[Removed]"]
    return {"results": articles[:page_size]} if articles else NOTHING


def providers(project: Project) -> list[Vendor]:
    """DuckDuckGo is no fallback for a provider that fails: the operator may have chosen theirs for privacy."""
    return set_up(project, SEARCH_ENGINES) or set_up(project, [KEYLESS])


async def search(vendors: Sequence[Vendor], asked: Search, ask_all: bool) -> list[Hit]:
    def ask(vendor: Vendor) -> Awaitable[list[Hit]]:
        return ENGINES[vendor.name](vendor, asked)

    hits = await merged(map(ask, vendors)) if ask_all else await first_to_answer(vendors, ask)
    return hits[: asked.most]


async def merged(searches: Iterable[Awaitable[list[Hit]]]) -> list[Hit]:
    """Each page once, and first those that several searches rank high. It fails only if all of them do."""
    outcomes = await asyncio.gather(*map(_outcome, searches))
    if not (rankings := [outcome for outcome in outcomes if isinstance(outcome, list)]):
        raise ToolError("\n".join(dict.fromkeys(map(str, outcomes))))
    pages: dict[str, Hit] = {}
    scores: dict[str, float] = defaultdict(float)
    for hits in rankings:
        for rank, hit in enumerate(hits):
            page = hit["url"].partition("#")[0].rstrip("/")
            pages.setdefault(page, hit)
            scores[page] += 1 / (RANK_DAMPING + rank)
    return [pages[page] for page in sorted(pages, key=lambda page: -scores[page])]


async def _outcome(hits: Awaitable[list[Hit]]) -> list[Hit] | ToolError:
    try:
        return await hits
    except ToolError as error:
        return error


class Stances(BaseModel):
    supports: list[int]
    contradicts: list[int]


@research_tool
async def research_aggregate(
    topic: Query,
    context: BuiltInContext,
    sources: Annotated[int, Field(ge=1, le=10)] = 3,
    depth: Literal["quick", "moderate", "comprehensive"] = "moderate",
    multi_search: bool = False,
) -> object:
    """Research a topic by searching the web from several angles. Gives the merged sources.

    Args:
        sources: How many to take from each search.
        depth: One, three or five searches.
        multi_search: Ask every provider.
    """
    hits = await _from_angles(context.turn_context, topic, ANGLES[depth], sources, multi_search)
    return {"results": hits} if hits else NOTHING


@research_tool
async def fact_check(
    statement: Annotated[Query, Field(min_length=5)],
    context: BuiltInContext,
    check_sources: bool = True,
    confidence: Literal["low", "medium", "high"] = "medium",
    multi_search: bool = False,
) -> object:
    """Check a statement against the snippets of a web search: supported, contradicted, disputed or unverified.

    Args:
        check_sources: Also give the sources, each with its stance.
        confidence: Whether a verdict needs one, two or three sites that agree.
        multi_search: Ask every provider.
    """
    hits = await _from_angles(context.turn_context, statement, ("", "fact check"), HITS_PER_CHECK, multi_search)
    weighed = await _weighed(context.turn_context, statement, hits) if hits else []
    sites = {
        stance: len({_site(hit["url"]) for hit in weighed if hit["stance"] == stance})
        for stance in Stances.model_fields
    }
    found = {"verdict": _verdict(sites["supports"], sites["contradicts"], SITES_NEEDED[confidence]), "sites": sites}
    return found | {"sources": weighed} if check_sources else found


async def _from_angles(ctx: TurnContext, words: str, angles: Sequence[str], count: int, ask_all: bool) -> list[Hit]:
    vendors = providers(ctx.project)
    return await merged(search(vendors, Search(f"{words} {angle}".strip(), count), ask_all) for angle in angles)


async def _weighed(ctx: TurnContext, statement: str, hits: list[Hit]) -> list[Hit]:
    """Only numbers are taken from the model, so the result holds no text but the sources' own."""
    material = {"statement": statement, "results": [{"number": number, **hit} for number, hit in enumerate(hits, 1)]}
    try:
        answer = await ask_for(Stances, partial(ask, ctx, "fact_check"), WEIGHING, material)
    except (ModelDown, UnreadableVerdict):
        return [hit | {"stance": "not weighed"} for hit in hits]
    stances = {number: stance for stance, numbers in answer for number in numbers}
    return [hit | {"stance": stances.get(number, "neither")} for number, hit in enumerate(hits, 1)]


def _verdict(supporting: int, contradicting: int, needed: int) -> str:
    if supporting and contradicting:
        return "disputed"
    if max(supporting, contradicting) < needed:
        return "unverified"
    return "supported" if supporting else "contradicted"


def _site(url: str) -> str:
    return re.split(r"[/?#]", url.lower().split("://", 1)[-1])[0].removeprefix("www.")
