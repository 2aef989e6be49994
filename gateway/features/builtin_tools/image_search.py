"""`giphy_search` and `image_search`. They give addresses, with the credit that each vendor's terms ask for."""

import contextlib
from typing import Annotated, Literal, NamedTuple

from cachetools import TTLCache
from pydantic import Field

from gateway.core.tool.definition import tool
from gateway.features.builtin_tools.requirements import PHOTO_LIBRARIES
from gateway.features.builtin_tools.vendors import DOWN, Query, Vendor, chosen, first_to_answer, table_at, text_at
from gateway.features.builtin_tools.web_search import NOTHING, Hit
from gateway.runtime.context import BuiltInContext
from gateway.runtime.runtime import Services

CREDITS = {
    "pexels": "Credit the photographer, and link to the photo's page on Pexels.",
    "unsplash": "Credit the photographer and Unsplash, with links to `by_url` and `page`.",
    "pixabay": "Say that it is from Pixabay, and link to `page`: `url` expires within a day.",
}
REFERRAL = "utm_source=seedgate&utm_medium=referral"
PIXABAY_FEWEST, PIXABAY_KEPT_SECONDS, PIXABAY_MOST_KEPT = 3, 24 * 3600, 500

Limit = Annotated[int, Field(ge=1, le=10)]
media_search = tool(category="media", capabilities=["media_search"], read_only=True, open_world=True)


class Wanted(NamedTuple):
    words: str
    most: int
    orientation: str | None


@media_search
async def giphy_search(
    query: Annotated[Query, Field(max_length=50)],
    context: BuiltInContext,
    limit: Limit = 3,
    rating: Literal["g", "pg", "pg-13", "r"] = "pg",
    type: Literal["gifs", "stickers"] = "gifs",
) -> object:
    """Find animated GIFs or stickers."""
    (vendor,) = chosen(context.turn_context.project, ["giphy"])
    answer = await vendor.get(
        f"/v1/{type}/search", {"api_key": vendor.key, "q": query, "limit": limit, "rating": rating}
    )
    found = table_at(answer, "data", title="title", url="images.original.url", page="url")
    if not found and not text_at(answer, "meta.response_id"):  # this is what its outages look like
        raise vendor.failure(DOWN)
    return {"results": found[:limit], "credit": "Powered By GIPHY"} if found else NOTHING


@media_search
async def image_search(
    query: Annotated[Query, Field(max_length=100)],
    context: BuiltInContext,
    provider: Literal["auto", "pexels", "unsplash", "pixabay"] = "auto",
    limit: Limit = 3,
    orientation: Literal["landscape", "portrait", "square"] | None = None,
) -> object:
    """Find stock photos."""
    ctx, wanted = context.turn_context, Wanted(query, limit, orientation)

    async def ask(vendor: Vendor) -> object:
        if vendor.name == "pixabay":
            found = await _pixabay_kept(ctx, vendor, wanted)
        else:
            found = await (_pexels if vendor.name == "pexels" else _unsplash)(vendor, wanted)
        return {"results": found[:limit], "credit": CREDITS[vendor.name]} if found else NOTHING

    return await first_to_answer(chosen(ctx.project, PHOTO_LIBRARIES, provider), ask)


async def _pexels(vendor: Vendor, wanted: Wanted) -> list[Hit]:
    query = {"query": wanted.words, "per_page": wanted.most, "orientation": wanted.orientation}
    answer = await vendor.get("/v1/search", query, {"Authorization": vendor.key})
    columns = {"title": "alt", "url": "src.large", "page": "url", "by": "photographer", "by_url": "photographer_url"}
    return table_at(answer, "photos", **columns)


async def _unsplash(vendor: Vendor, wanted: Wanted) -> list[Hit]:
    orientation = "squarish" if wanted.orientation == "square" else wanted.orientation
    query = {"query": wanted.words, "per_page": wanted.most, "orientation": orientation, "content_filter": "high"}
    answer = await vendor.get("/search/photos", query, {"Authorization": f"Client-ID {vendor.key}"})
    links = {"page": "links.html", "by_url": "user.links.html"}
    photos = table_at(answer, "results", title="alt_description", url="urls.regular", by="user.name", **links)
    return [photo | {name: f"{photo[name]}?{REFERRAL}" for name in links if name in photo} for photo in photos]


async def _pixabay(vendor: Vendor, wanted: Wanted) -> list[Hit]:
    if wanted.orientation == "square":
        raise vendor.failure("cannot look for square photos. Leave `orientation` out")
    orientation = {"landscape": "horizontal", "portrait": "vertical"}.get(wanted.orientation or "")
    query = {"key": vendor.key, "q": wanted.words, "per_page": max(wanted.most, PIXABAY_FEWEST)}
    answer = await vendor.get(
        "/api/", query | {"image_type": "photo", "safesearch": "true", "orientation": orientation}
    )
    return table_at(answer, "hits", title="tags", url="webformatURL", page="pageURL", by="user")


async def _pixabay_kept(services: Services, vendor: Vendor, wanted: Wanted) -> list[Hit]:
    """Its terms ask that an answer be kept for a day."""
    kept = await services.resource(_pixabay_answers)
    if (found := kept.get(wanted)) is None:
        found = kept[wanted] = await _pixabay(vendor, wanted)
    return found


def _pixabay_answers(services: Services) -> contextlib.nullcontext[TTLCache[Wanted, list[Hit]]]:
    return contextlib.nullcontext(TTLCache(PIXABAY_MOST_KEPT, PIXABAY_KEPT_SECONDS, services.clock.monotonic))
