"""Discovery as a context source: it narrows the prompt's tools, and notes what else there is."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from gateway.discovery import recent, tiers
from gateway.discovery.capabilities import Capability
from gateway.discovery.choice import choice_among, is_on
from gateway.discovery.finder import LONGEST_QUERY, Finder, finder
from gateway.loop.agent import Agent
from gateway.loop.prompt import Prompt
from gateway.loop.turn import Item, Turn
from gateway.retrieval.keywords import terms
from gateway.runtime import Runtime
from gateway.scene import Scene, backstage
from gateway.tools.definition import Tool

SHORT_REQUEST = 4  # telling words


@dataclass(frozen=True)
class Selection:
    """`among` is the names of all that it was chosen from."""

    tools: list[str]
    note: str
    among: Collection[str]


def equip(scene: Scene, agent: Agent) -> Agent:
    """It comes after every source that adds tools."""
    if scene.seed.settings.discovery.enabled == "off":
        return agent
    selection: Selection | None = None

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        nonlocal selection
        if not is_on(scene, prompt.tools):
            return prompt
        choice = choice_among(scene, prompt.tools)
        selection = selection or await select(scene, choice.findable, turn.request, prompt.history)
        just_forged = [tool.name for tool in choice.findable if tool.unlisted and tool.name not in selection.among]
        names = (
            *selection.tools,
            *recent.carried_over(prompt.history),
            *recent.in_this_turn(turn.items, scene.seed.skills.skills),
            *just_forged,
        )
        findable = {tool.name: tool for tool in choice.findable}
        found = [findable[name] for name in dict.fromkeys(names) if name in findable]
        return replace(prompt, tools=[*choice.standing, *found]).note(selection.note)

    return agent.with_source(source)


async def select(
    scene: Scene, tools: Sequence[Tool], request: str, history: Sequence[Sequence[Item]] = ()
) -> Selection:
    settings, skills = scene.seed.settings.discovery, scene.seed.skills
    profile, found = settings.profile, await finder(scene, tools, list(skills.for_model.values()))
    matches = await _matches(scene, found, request)
    if _is_short(request) and (earlier := next((r for r in recent.earlier_requests(history) if not _is_short(r)), "")):
        matches = _interleaved(matches, await _matches(scene, found, earlier))[: profile.tier1_top_k]
    by_name = {tool.name: tool for tool in tools}
    details = tiers.details(matches, by_name, skills, profile)
    parts = (
        tiers.overview(found.index.capabilities, profile.tier0_budget, settings.register_meta_tool),
        tiers.summaries(matches, profile.tier1_budget),
        details.instructions,
    )
    note = scene.runtime.secrets.mask("\n\n".join(filter(None, parts)))
    return Selection([tool.name for tool in details.tools], note, by_name.keys())


async def warm_up(runtime: Runtime) -> None:
    """Index each seed's tools, so that no turn has to."""
    for seed in list(runtime.project.seeds.values()):
        scene = backstage(runtime, seed)
        if is_on(scene, seed.tools.values()):
            findable = choice_among(scene, seed.tools.values()).findable
            await finder(scene, findable, list(seed.skills.for_model.values()), patient=True)


async def _matches(scene: Scene, found: Finder, request: str) -> list[Capability]:
    profile = scene.seed.settings.discovery.profile
    matches = await found.search(both_ends(request), profile.tier1_top_k)
    return [match.capability for match in matches if match.relevance >= profile.tier1_min_relevance]


def both_ends(message: str) -> str:
    """A request stands above or below what was pasted with it, so a long message loses its middle."""
    half = LONGEST_QUERY // 2
    return message if len(message) <= LONGEST_QUERY else f"{message[: half - 1]}\n{message[-half:]}"


def _is_short(request: str) -> bool:
    """Such as "yes, Berlin", which may only answer a question about the request before it."""
    return len(terms(request[:200])) <= SHORT_REQUEST


def _interleaved(first: Collection[Capability], second: Collection[Capability]) -> list[Capability]:
    ranked = sorted([*enumerate(first), *enumerate(second)], key=lambda pair: pair[0])
    return list(dict.fromkeys(capability for _, capability in ranked))
