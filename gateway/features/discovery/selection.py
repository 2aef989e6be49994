"""Discovery as a context source: it narrows the prompt's tools, and notes what else there is.

There are three tiers, each with a budget: an overview, a line for each match, and the best matches in full.
"""

import contextlib
import json
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from gateway.agent.loop.agent import Agent
from gateway.agent.loop.notes import Note
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Item, Message, Turn, earlier_requests
from gateway.agent.skills.skill import Skill, cut
from gateway.agent.skills.snapshot import Snapshot
from gateway.config.discovery import Profile
from gateway.core.tool.definition import Tool
from gateway.features.discovery.capabilities import Capability, candidates_among, is_on
from gateway.features.discovery.finder import LONGEST_QUERY, Finder, finder
from gateway.features.search.keywords import terms
from gateway.runtime.context import TurnContext, system_context
from gateway.runtime.runtime import Services

RECENT_TURNS = 3
MOST_CARRIED_OVER = 6
RECENT_SUBJECTS = 20  # turns
MOST_LOADED = 40
CLOSEST = "The closest to this request:"
LISTED, OPENED = "match:", "skill:"

SHORT_REQUEST = 4  # telling words


# The tools that a conversation has just been using. It is all read from its messages, so a resumed turn has it too.
NAMES_PER_CATEGORY = 4
PARAMETERS_PER_LINE = 3
SHORT_DESCRIPTION = 120


def in_this_turn(items: Sequence[Item], skills: Sequence[Skill]) -> Iterator[str]:
    """Those called, discovered or forged, and those that a skill requires which was opened or run as a command."""
    results = (item.message["content"] for item in items if item.message["role"] == "tool")
    for call, result in zip(_calls(items), results, strict=False):
        yield call["name"]
        if call["name"] == "discover_capabilities":
            yield from _discovered(result)
        elif call["name"] == "forge_tool":
            yield from _forged(result)
    texts = [item.message["content"] for item in items if not item.author and item.message["role"] != "assistant"]
    for skill in skills:
        if skill.tools and any(isinstance(text, str) and f"## {skill.name}\n" in text for text in texts):
            yield from skill.tools


def carried_over(history: Sequence[Sequence[Item]]) -> list[str]:
    """Those last called, for a follow-up such as "do it again"."""
    names = (call["name"] for items in history[-RECENT_TURNS:] for call in _calls(items))
    newest_first = dict.fromkeys(name for name in reversed([*names]) if name != "discover_capabilities")
    return list(newest_first)[:MOST_CARRIED_OVER]


def _calls(items: Sequence[Item]) -> Iterator[Message]:
    return (call["function"] for item in items for call in item.message.get("tool_calls") or ())


def _forged(result: str) -> list[str]:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        return [str(json.loads(result)["tool"]["name"])]
    return []


def _discovered(result: str) -> list[str]:
    with contextlib.suppress(ValueError, LookupError, TypeError):  # the call failed, or a project's own tool answered
        return [str(found["name"]) for found in json.loads(result)["capabilities"] if found["kind"] == "tool"]
    return []


@dataclass(frozen=True)
class Selection:
    """The capabilities chosen for a request. `among` is the names of all that it was chosen from."""

    tools: list[str]
    notes: list[Note]
    among: Collection[str]


def apply(ctx: TurnContext, agent: Agent) -> Agent:
    """It comes after every source that adds tools."""
    if ctx.seed.settings.discovery.enabled == "off":
        return agent
    selection: Selection | None = None

    async def source(turn: Turn, prompt: Prompt) -> Prompt:
        nonlocal selection
        if not is_on(ctx, prompt.tools):
            return prompt
        choice = candidates_among(ctx, prompt.tools)
        selection = selection or await select(ctx, choice.findable, turn.request, prompt)
        just_forged = [tool.name for tool in choice.findable if tool.unlisted and tool.name not in selection.among]
        wanted = (
            *selection.tools,
            *carried_over(prompt.history),
            *in_this_turn(turn.items, ctx.seed.skills.skills),
            *just_forged,
        )
        findable = {tool.name: tool for tool in choice.findable}
        needed = tuple(dict.fromkeys(name for name in wanted if name in findable))
        loaded = tuple(dict.fromkeys((*_loaded(prompt), *needed)))  # a change of order would cost the whole cache
        if len(choice.standing) + len(loaded) > MOST_LOADED:
            loaded = needed
        tools = [*choice.standing, *(findable[name] for name in loaded if name in findable)]
        return replace(prompt, tools=tools).recording(tools=loaded).with_notes(selection.notes)

    return agent.with_source(source)


def _loaded(prompt: Prompt) -> tuple[str, ...]:
    """The conversation's tools so far, whoever they were loaded for."""
    return next((item.tools for item in reversed([*prompt.items()]) if item.tools), ())


async def select(ctx: TurnContext, tools: Sequence[Tool], request: str, prompt: Prompt) -> Selection:
    settings, skills = ctx.seed.settings.discovery, ctx.seed.skills
    profile, found = settings.profile, await finder(ctx, tools, list(skills.for_model.values()))
    matches = await _matches(ctx, found, request)
    recent = earlier_requests(prompt.history[-RECENT_TURNS:])
    if _is_short(request) and (earlier := next((r for r in recent if not _is_short(r)), "")):
        matches = _interleaved(matches, await _matches(ctx, found, earlier))[: profile.tier1_top_k]
    by_name = {tool.name: tool for tool in tools}
    details = top_matches(matches, by_name, skills, profile)
    names = [tool.name for tool in details.tools]
    if not _is_new_subject(request, details.tools, prompt):
        names = [name for name in names if name in _loaded(prompt)]

    listed, opened = set(prompt.noted(LISTED)), prompt.noted(OPENED)
    kept = (
        *(_listed(each) for each in found.index.capabilities if each.id in listed),
        *(_opened(skills.for_model[name]) for name in opened if name in skills.for_model),
    )
    notes = (
        Note(overview(found.index.capabilities, profile.tier0_budget, settings.register_meta_tool)),
        *summaries(matches, profile.tier1_budget),
        *map(_opened, details.skills),
        *(replace(note, shown="as before") for note in kept),
    )
    return Selection(names, [replace(note, text=ctx.secrets.mask(note.text)) for note in notes], by_name.keys())


def _is_new_subject(request: str, matches: Sequence[Tool], prompt: Prompt) -> bool:
    """Each new tool costs the cache, so a change among the runners-up, or a match for "thanks", loads none.

    It takes a best match that is not loaded, or a word of such a tool's that the conversation has not had.
    """
    loaded = _loaded(prompt)
    if not (new := [tool for tool in matches if tool.name not in loaded]):
        return False
    if not loaded or (new[0] is matches[0] and not _is_short(request)):
        return True
    known = {term for text in earlier_requests(prompt.history[-RECENT_SUBJECTS:]) for term in terms(both_ends(text))}
    words = set(terms(both_ends(request))) - (set() if new[0] is matches[0] else known)
    return any(words.intersection(terms(Capability.of_tool(tool).text)) for tool in new)


async def warm_up(services: Services) -> None:
    """Index each seed's tools, so that no turn has to."""
    for seed in list(services.project.seeds.values()):
        ctx = system_context(services, seed)
        if is_on(ctx, seed.tools.values()):
            findable = candidates_among(ctx, seed.tools.values()).findable
            await finder(ctx, findable, list(seed.skills.for_model.values()), patient=True)


async def _matches(ctx: TurnContext, found: Finder, request: str) -> list[Capability]:
    profile = ctx.seed.settings.discovery.profile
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


async def start(services: Services) -> None:
    services.spawn(warm_up(services))


@dataclass(frozen=True)
class Details:
    tools: list[Tool]
    skills: list[Skill]


def tokens(text: str) -> int:
    return math.ceil(len(text) / 4)


def overview(capabilities: Sequence[Capability], budget: int, searchable: bool) -> str:
    """Tier 0. The largest categories come first."""
    categories: dict[str, list[str]] = defaultdict(list)
    for capability in capabilities:
        categories[capability.group].append(capability.name)
    lines = (
        f"- {category} ({len(names)}): {', '.join(names[:NAMES_PER_CATEGORY])}"
        for category, names in sorted(categories.items(), key=lambda pair: -len(pair[1]))
    )
    how = " To load any other, call `discover_capabilities`." if searchable else ""
    heading = f"Only the tools that seem to fit this conversation are loaded.{how} By category:"
    return "\n".join([heading, *kept]) if (kept := _within(budget, heading, lines)) else ""


def summaries(matches: Sequence[Capability], budget: int) -> list[Note]:
    """Tier 1."""
    notes = list(map(_listed, matches))
    return notes[: len(_within(budget, CLOSEST, (note.text for note in notes)))]


def top_matches(
    matches: Sequence[Capability], tools: Mapping[str, Tool], skills: Snapshot, profile: Profile
) -> Details:
    """Tier 2. A skill brings the tools that it requires."""
    chosen: dict[str, Tool] = {}
    opened: list[Skill] = []
    room = profile.tier2_budget
    for item in _in_full(matches[: profile.tier2_top_k], tools, skills):
        if isinstance(item, Tool) and item.name in chosen:
            continue
        room -= tokens(json.dumps(item.schema, ensure_ascii=False) if isinstance(item, Tool) else _opened(item).text)
        if room < 0:
            break
        if isinstance(item, Tool):
            chosen[item.name] = item
        else:
            opened.append(item)
    return Details(list(chosen.values()), opened)


def _in_full(matches: Sequence[Capability], tools: Mapping[str, Tool], skills: Snapshot) -> Iterator[Tool | Skill]:
    """Schemas go first, since a model can open a skill that did not fit."""
    names = [match.name for match in matches if match.kind == "tool"]
    names += [name for match in matches for name in match.requires]
    yield from (tools[name] for name in names if name in tools)
    if not skills.in_full:
        yield from (skills.for_model[match.name] for match in matches if match.kind == "skill")


def _opened(skill: Skill) -> Note:
    return Note(f"The skill `{skill.name}`, to follow if it fits the request:\n{skill.body}", key=OPENED + skill.name)


def _listed(capability: Capability) -> Note:
    parameters = ", ".join(capability.parameters[:PARAMETERS_PER_LINE])
    kind = f"{capability.kind}: {parameters}" if parameters else capability.kind
    line = f"- {capability.name} ({kind}) {cut(capability.description, SHORT_DESCRIPTION)}"
    return Note(line, key=LISTED + capability.id, heading=CLOSEST)


def _within(budget: int, heading: str, lines: Iterable[str]) -> list[str]:
    """The lines before the first that overflows."""
    kept: list[str] = []
    for line in lines:
        if tokens("\n".join([heading, *kept, line])) > budget:
            break
        kept.append(line)
    return kept
