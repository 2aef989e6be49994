"""The passages that a turn is shown, each under its source."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from channels.markdown.parse import addresses
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.notes import Note, joined
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn, earlier_requests
from gateway.config.project import Project
from gateway.features.knowledge.indexing import index_of, indexer_of
from gateway.features.knowledge.tables import Passage
from gateway.features.search.lookup import once_a_turn
from gateway.runtime.context import TurnContext

NOTED = "passage:"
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
        found = {each.passage.id: _note(ctx, each) for each in (*now, *before)}
        earlier = await _still_current(ctx, tuple(id for id in prompt.noted(NOTED) if id not in found))
        return prompt.with_notes([*found.values(), *(replace(_note(ctx, each), shown="as before") for each in earlier)])

    return agent.with_source(once_a_turn(cited)) if ctx.seed.settings.knowledge else agent


async def relevant(ctx: TurnContext, query: str, count: int = SHOWN) -> list[Citation]:
    indexer = await indexer_of(ctx)
    await indexer.wait()
    hits = await (await index_of(ctx)).search(query, None, count)
    return [Citation(hit.row, file.url) for hit in hits if (file := indexer.current.get(hit.row.file))]


async def _still_current(ctx: TurnContext, ids: tuple[str, ...]) -> list[Citation]:
    """A passage that an earlier turn was shown leaves the conversation when it leaves its file."""
    passages = await ctx.store.read(lambda tx: tx.find(Passage, id=ids)) if ids else ()
    files = (await indexer_of(ctx)).current
    return [Citation(passage, files[passage.file].url) for passage in passages if passage.file in files]


def quoted(ctx: TurnContext, citations: Sequence[Citation]) -> tuple[str, bool]:
    """The text for the model, and whether it is untrusted."""
    notes = [_note(ctx, each) for each in citations]
    return joined((note.heading, note.text) for note in notes).strip(), any(note.untrusted for note in notes)


def _note(ctx: TurnContext, citation: Citation) -> Note:
    """The answer may link to what a trusted passage does."""
    passage = citation.passage
    text = ctx.secrets.mask(f"[From {citation.source}]\n{passage.text}\n")
    if not (untrusted := _tools_can_write(ctx.project, passage.file)):
        ctx.cited_links.update(addresses(text), filter(None, [citation.url]))
    return Note(text, untrusted, key=NOTED + passage.id, heading=HEADING)


def _tools_can_write(project: Project, file: str) -> bool:
    """Then a fooled model may have written it."""
    workspace = project.settings.tools.workspace
    return bool(workspace and (project.path.parent / file).resolve().is_relative_to(workspace.resolve()))
