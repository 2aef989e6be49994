"""`research_aggregate` and `fact_check`: several searches at once."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gateway.agent.loop.agent import ModelDown
from gateway.features.builtin_tools.search_engines import Hit, Search
from gateway.features.builtin_tools.vendors import Query
from gateway.features.builtin_tools.web_search import NOTHING, merged, providers, research_tool, search
from gateway.features.usage.models import ask
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.security.guardrails.verdicts import UnreadableVerdict, ask_for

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
