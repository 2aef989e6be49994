"""`web_search` and `news_search`. No result repeats the query, so that the model's words never pass for a source's."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Iterable, Sequence
from typing import Annotated, Literal

from pydantic import Field

from gateway.config.project import Project
from gateway.core.tool.definition import ToolError, tool
from gateway.features.builtin_tools.requirements import SEARCH_ENGINES
from gateway.features.builtin_tools.search_engines import ENGINES, Hit, Search
from gateway.features.builtin_tools.vendors import (
    DOWN,
    Query,
    Vendor,
    chosen,
    first_to_answer,
    set_up,
    table_at,
    text_at,
)
from gateway.runtime.context import BuiltInContext

KEYLESS = "duckduckgo"
NOTHING = "Nothing was found."
RANK_DAMPING = 60  # the usual constant of reciprocal rank fusion

research_tool = tool(category="research", capabilities=["web_search"], read_only=True, open_world=True)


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
    if category not in (None, "general"):
        vendors = [vendor for vendor in vendors if vendor.name == "searxng"] or vendors
    hits = await search(vendors, Search(query, max_results, category), multi_search)
    unheeded = category not in (None, "general") and vendors[0].name != "searxng"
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
