"""A tool or a skill, as something to be found."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from gateway.agent.skills.skill import Skill
from gateway.core.tool.definition import Tool
from gateway.features.search.keywords import terms

Kind = Literal["tool", "skill"]

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Capability:
    kind: Kind
    name: str
    description: str
    category: str | None = None
    tags: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()

    @classmethod
    def of_tool(cls, tool: Tool) -> Self:
        description = " ".join(tool.signature.description.split())
        return cls("tool", tool.name, description, tool.category, parameters=tuple(tool.signature.names))

    @classmethod
    def of_skill(cls, skill: Skill) -> Self:
        return cls("skill", skill.name, skill.description, skill.category, skill.tags, requires=skill.tools)

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name}"

    @property
    def group(self) -> str:
        """The category that the overview lists it under."""
        return self.category or f"other {self.kind}s"

    @cached_property
    def text(self) -> str:
        """All that it can be found by."""
        return " ".join([self.name, self.description, *self._labels])

    @cached_property
    def views(self) -> tuple[str, str, str]:
        """What is embedded: a sentence, its telling words with the labels, and the name."""
        title = _spaced(self.name).removesuffix(" Tool").removesuffix(" tool")
        sentence = f"{title}: {self.description}"
        words = re.findall(r"\w+", " ".join([sentence, *map(_spaced, self._labels)]))
        return sentence, " ".join(filter(terms, words)), title

    @property
    def _labels(self) -> list[str]:
        return [*filter(None, [self.category]), *self.tags, *self.parameters, *self.requires]


def _spaced(name: str) -> str:
    return " ".join(filter(None, _WORD_BREAK.split(name)))
