"""The passages that a turn is shown, each under its source."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from channels.markdown.parse import addresses
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn, earlier_requests
from gateway.config.project import Project
from gateway.features.knowledge.indexing import index_of, indexer_of
from gateway.features.knowledge.tables import Passage
from gateway.features.search.lookup import once_a_turn
from gateway.runtime.context import TurnContext

SHOWN = 5
KEPT_FOR_A_FOLLOW_UP = 3
HEADING = (
    "These passages from your documents may help. If you rely on one, give its source, with the link if it has one."
)


class Citation(NamedTuple):
    passage: Passage
    url: str

    @property
    def source(self) -> str:
        """One line, such as `docs/oven.pdf, page 2`, and then any link."""
        file, place = self.passage.file, self.passage.place
        page = place.replace("page ", "#page=") if place.startswith("page ") and "#" not in self.url else ""
        link = f"<{self.url}{page}>" if self.url else ""
        return " ".join(", ".join(filter(None, (file, place, link))).split())


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    async def cited(turn: Turn, prompt: Prompt) -> Prompt:
        # A follow-up leaves its subject to the request before. A search for both at once would serve neither.
        previous = next(earlier_requests(prompt.history), "")
        now, before = await asyncio.gather(relevant(ctx, turn.request), relevant(ctx, previous, KEPT_FOR_A_FOLLOW_UP))
        found = list({each.passage.id: each for each in (*now, *before)}.values())
        return prompt.note(*quoted(ctx, found)) if found else prompt

    return agent.with_source(once_a_turn(cited)) if ctx.seed.settings.knowledge else agent


async def relevant(ctx: TurnContext, query: str, count: int = SHOWN) -> list[Citation]:
    indexer = await indexer_of(ctx)
    await indexer.wait()
    hits = await (await index_of(ctx)).search(query, None, count)
    return [Citation(hit.row, file.url) for hit in hits if (file := indexer.current.get(hit.row.file))]


def quoted(ctx: TurnContext, citations: Sequence[Citation]) -> tuple[str, bool]:
    """The text for the model, and whether it is untrusted. The answer may link to what a trusted passage does."""
    texts, untrusted = [HEADING], False
    for each in citations:
        texts.append(ctx.secrets.mask(f"[From {each.source}]\n{each.passage.text}"))
        if _tools_can_write(ctx.project, each.passage.file):
            untrusted = True
        else:
            ctx.cited_links.update(addresses(texts[-1]), filter(None, [each.url]))
    return "\n\n".join(texts), untrusted


def _tools_can_write(project: Project, file: str) -> bool:
    """Then a fooled model may have written it."""
    workspace = project.settings.tools.workspace
    return bool(workspace and (project.path.parent / file).resolve().is_relative_to(workspace.resolve()))
