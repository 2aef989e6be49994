"""The passages that a turn is shown, each under its file's name."""

from gateway.config.project import Project
from gateway.knowledge.indexing import index_of, indexer_of
from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Turn
from gateway.retrieval.noting import noting
from gateway.scene import Scene
from gateway.store.tables.memories import Passage

SHOWN = 5
HEADING = "These passages from your documents may help. If you rely on one, name its file."


def equip(scene: Scene, agent: Agent) -> Agent:
    async def cited(turn: Turn, prompt: Prompt) -> Prompt:
        found = await relevant(scene, turn.request)
        sections = [HEADING, *(f"[From {passage.file}]\n{passage.text}" for passage in found)]
        untrusted = any(_tools_can_write(scene.runtime.project, passage.file) for passage in found)
        return prompt.note(scene.runtime.secrets.mask("\n\n".join(sections)), untrusted) if found else prompt

    return agent.with_source(noting(cited)) if scene.seed.settings.knowledge else agent


async def relevant(scene: Scene, query: str) -> list[Passage]:
    indexer = await indexer_of(scene)
    await indexer.wait()
    hits = await (await index_of(scene)).search(query, None, SHOWN)
    return [hit.row for hit in hits if hit.row.file in indexer.current]


def _tools_can_write(project: Project, file: str) -> bool:
    """Then a fooled model may have written it."""
    workspace = project.settings.tools.workspace
    return bool(workspace and (project.path.parent / file).resolve().is_relative_to(workspace.resolve()))
