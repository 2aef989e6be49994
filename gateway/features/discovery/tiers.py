"""The three tiers: an overview, a line for each match, and the best matches in full. Each keeps to its budget."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gateway.agent.skills.skill import Skill, cut
from gateway.agent.skills.snapshot import Snapshot
from gateway.config.discovery import Profile
from gateway.core.tool.definition import Tool
from gateway.features.discovery.capabilities import Capability

NAMES_PER_CATEGORY = 4
PARAMETERS_PER_LINE = 3
SHORT_DESCRIPTION = 120


@dataclass(frozen=True)
class Details:
    tools: list[Tool]
    instructions: str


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
    return _within(budget, f"Only the tools that seem to fit this request are loaded.{how} By category:", lines)


def summaries(matches: Iterable[Capability], budget: int) -> str:
    """Tier 1."""
    return _within(budget, "The closest to this request:", map(_line, matches))


def details(matches: Sequence[Capability], tools: Mapping[str, Tool], skills: Snapshot, profile: Profile) -> Details:
    """Tier 2. A skill brings the tools that it requires."""
    chosen: dict[str, Tool] = {}
    sections: list[str] = []
    room = profile.tier2_budget
    for item in _in_full(matches[: profile.tier2_top_k], tools, skills):
        if isinstance(item, Tool) and item.name in chosen:
            continue
        room -= tokens(json.dumps(item.schema, ensure_ascii=False) if isinstance(item, Tool) else _opened(item))
        if room < 0:
            break
        if isinstance(item, Tool):
            chosen[item.name] = item
        else:
            sections.append(_opened(item))
    return Details(list(chosen.values()), "".join(sections).strip())


def _in_full(matches: Sequence[Capability], tools: Mapping[str, Tool], skills: Snapshot) -> Iterator[Tool | Skill]:
    """Schemas go first, since a model can open a skill that did not fit."""
    names = [match.name for match in matches if match.kind == "tool"]
    names += [name for match in matches for name in match.requires]
    yield from (tools[name] for name in names if name in tools)
    if not skills.in_full:
        yield from (skills.for_model[match.name] for match in matches if match.kind == "skill")


def _opened(skill: Skill) -> str:
    return f"The skill `{skill.name}`, to follow if it fits the request:\n{skill.body}\n\n"


def _line(capability: Capability) -> str:
    parameters = ", ".join(capability.parameters[:PARAMETERS_PER_LINE])
    kind = f"{capability.kind}: {parameters}" if parameters else capability.kind
    return f"- {capability.name} ({kind}) {cut(capability.description, SHORT_DESCRIPTION)}"


def _within(budget: int, heading: str, lines: Iterable[str]) -> str:
    """Up to the first line that overflows. A heading alone is nothing."""
    text = heading
    for line in lines:
        if tokens(f"{text}\n{line}") > budget:
            break
        text += f"\n{line}"
    return "" if text == heading else text
