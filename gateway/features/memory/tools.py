"""`remember` and `memory_read`."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from gateway.core.people import Actor
from gateway.core.tool.definition import Tool, ToolError, confined, tool
from gateway.core.tool.execution import Result
from gateway.features.memory.recall import best_matches, day_of
from gateway.features.memory.recording import keep
from gateway.features.memory.tables import Source
from gateway.runtime.context import BuiltInContext, TurnContext

LONGEST_NOTE = 2000
USUAL_COUNT, MOST_READ = 6, 20


@dataclass(frozen=True)
class Recollection:
    """A memory as `memory_read` gives it.

    `speakers` is those whose words it holds, and `source` says in a few words where it comes from.
    """

    text: str
    score: float | None = None
    source: str | None = None
    untrusted: bool = False
    speakers: frozenset[Actor] = frozenset()


Reader = Callable[[TurnContext, str, int], Awaitable[Sequence[Recollection]]]
"""Takes a query and how many to give at most."""


@tool(category="memory", idempotent=True)
async def remember(text: str, context: BuiltInContext) -> str:
    """Keep a fact for later conversations.

    Args:
        text: One fact, in a sentence that names whom it is about and makes sense alone.
    """
    if not text.strip():
        raise ToolError("`text` is empty. Write the fact to keep.")
    if len(text) > LONGEST_NOTE:
        raise ToolError(f"`text` has {len(text):,} characters, and the most is {LONGEST_NOTE:,}. Keep one fact a call.")
    text = context.turn_context.secrets.mask(text.strip())
    if await keep(context.turn_context, context.turn, context.call_id, text, Source.NOTE, context.untrusted):
        return "Remembered in private and not for this room, since this person has used their own account here."
    return "Remembered."


def reading_with(reader: Reader) -> Tool:
    """`memory_read` over any store."""

    @tool(category="memory", read_only=True)
    async def memory_read(query: str, context: BuiltInContext, topK: int = USUAL_COUNT) -> Result:  # noqa: N803
        """Search what you remember from earlier conversations.

        Args:
            query: What to look for, in plain words.
            topK: How many to return, from 1 to 20.
        """
        if not query.strip():
            raise ToolError("`query` is empty. Write what to look for.")
        count = min(max(topK, 1), MOST_READ)
        found = (await reader(context.turn_context, query, count))[:count]
        items = [{"text": each.text, "score": each.score, "source": each.source} for each in found]
        speakers = frozenset(speaker for each in found for speaker in each.speakers)
        untrusted = any(each.untrusted for each in found)
        return Result(json.dumps({"items": items}, ensure_ascii=False), untrusted=untrusted, speakers=speakers)

    return memory_read


async def _own_memory(ctx: TurnContext, query: str, count: int) -> list[Recollection]:
    found = []
    for hit in await best_matches(ctx, query, count):
        memory = hit.row
        source = f"{memory.source} of {day_of(ctx, memory)}" + ", written under untrusted content" * memory.untrusted
        found.append(Recollection(memory.text, round(hit.score, 2), source, memory.untrusted, memory.speakers))
    return found


TOOLS = (confined(remember), reading_with(_own_memory))
