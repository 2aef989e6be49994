"""The passages that a turn is shown, each under its file's name."""

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Turn
from gateway.config.project import Project
from gateway.features.knowledge.indexing import index_of, indexer_of
from gateway.features.knowledge.tables import Passage
from gateway.features.search.lookup import once_a_turn
from gateway.runtime.context import TurnContext

SHOWN = 5
HEADING = "These passages from your documents may help. If you rely on one, name its file."


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    async def cited(turn: Turn, prompt: Prompt) -> Prompt:
        found = await relevant(ctx, turn.request)
        sections = [HEADING, *(f"[From {passage.file}]\n{passage.text}" for passage in found)]
        untrusted = any(_tools_can_write(ctx.project, passage.file) for passage in found)
        return prompt.note(ctx.secrets.mask("\n\n".join(sections)), untrusted) if found else prompt

    return agent.with_source(once_a_turn(cited)) if ctx.seed.settings.knowledge else agent


async def relevant(ctx: TurnContext, query: str) -> list[Passage]:
    indexer = await indexer_of(ctx)
    await indexer.wait()
    hits = await (await index_of(ctx)).search(query, None, SHOWN)
    return [hit.row for hit in hits if hit.row.file in indexer.current]


def _tools_can_write(project: Project, file: str) -> bool:
    """Then a fooled model may have written it."""
    workspace = project.settings.tools.workspace
    return bool(workspace and (project.path.parent / file).resolve().is_relative_to(workspace.resolve()))
