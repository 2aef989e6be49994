"""A seed's eligible skills, as they were when the settings were read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Self

from gateway.agent.skills.skill import Skill, cut

MOST_IN_FULL = 5
LONGEST_PROMPT = 8000
SHORT_DESCRIPTION = 120

_HEADING = "# Available Skills"
_LISTED = f"{_HEADING}\nWhen a request fits one of these, open it with `read_skill` and follow it.\n"


@dataclass(frozen=True, eq=False)
class Snapshot:
    skills: Sequence[Skill] = ()

    @classmethod
    def of(cls, skills_by_name: Mapping[str, Skill], patterns: Iterable[str]) -> Self:
        listed = {name: skills_by_name[name] for pattern in patterns for name in matching(skills_by_name, pattern)}
        return cls([skill for skill in listed.values() if not skill.reason])

    @cached_property
    def for_model(self) -> dict[str, Skill]:
        return {skill.name: skill for skill in self.skills if skill.for_model}

    @cached_property
    def commands(self) -> dict[str, Skill]:
        return {skill.command: skill for skill in self.skills if skill.command}

    @cached_property
    def in_full(self) -> bool:
        """Whether there is so little that the prompt holds all of it."""
        skills = self.for_model.values()
        return len(skills) <= MOST_IN_FULL and sum(len(skill.section) for skill in skills) <= LONGEST_PROMPT

    @cached_property
    def prompt(self) -> str:
        """The most that fits: the instructions, the descriptions, their beginnings, or the names."""
        skills = self.for_model.values()
        if self.in_full:
            return "\n\n".join([_HEADING, *(skill.section for skill in skills)]) if skills else ""
        for longest in (LONGEST_PROMPT, SHORT_DESCRIPTION):
            lines = "\n".join(f"- {skill.name}: {cut(skill.description, longest)}" for skill in skills)
            if len(lines) <= LONGEST_PROMPT:
                return _LISTED + lines
        return _LISTED + cut(", ".join(self.for_model), LONGEST_PROMPT)


def matching(names: Iterable[str], pattern: str) -> list[str]:
    return [name for name in names if name == pattern or fnmatchcase(name, pattern)]
