"""What discovery chooses from, and what it leaves alone."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

from gateway.agent.skills.skill import Skill
from gateway.core.places import covering
from gateway.core.tool.definition import Tool
from gateway.features.search.keywords import terms
from gateway.runtime.context import TurnContext
from gateway.security.guard.rules import Rule, Tier

Kind = Literal["tool", "skill"]

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@dataclass(frozen=True)
class Capability:
    """A tool or a skill, as something to be found."""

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
        return cls("tool", tool.name, description, tool.category, parameters=tuple(tool.shown.names))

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


@dataclass(frozen=True)
class Candidates:
    """The tools and skills that discovery chooses from.

    `standing` is always offered: the tools that come with a setting, or touch only their own conversation.
    """

    standing: list[Tool]
    findable: list[Tool]


def is_on(ctx: TurnContext, tools: Collection[Tool]) -> bool:
    settings, skills = ctx.seed.settings.discovery, len(ctx.seed.skills.for_model)
    return settings.is_on(len(tools) + skills) and settings.is_on(len(_divided(ctx, tools).findable) + skills)


def candidates_among(ctx: TurnContext, tools: Collection[Tool]) -> Candidates:
    """A tool that a rule denies this requester here, whatever its arguments, is in neither list."""
    for rules in _denials(ctx):
        tools = [tool for tool in tools if not _is_denied(tool, rules)]
    return _divided(ctx, tools)


def _divided(ctx: TurnContext, tools: Collection[Tool]) -> Candidates:
    implied = {name for name, built_in in ctx.project.code.built_ins.items() if built_in.implied_by}
    choice = Candidates([], [])
    for tool in tools:
        (choice.standing if tool.confined or tool.name in implied else choice.findable).append(tool)
    return choice


def _denials(ctx: TurnContext) -> Iterator[list[Rule]]:
    """Of each list of rules that denies anything, those that apply to the requester."""
    project = ctx.project
    policy = project.policy(ctx.seed, covering(ctx.address.account, ctx.place))
    for rule_set in (policy.seed, policy.gateway, policy.tenant):
        rules = [rule for rule in rule_set.rules if rule.admits(project.people.aliases(ctx.requester))]
        if any(rule.tier is Tier.DENY for rule in rules):
            yield rules


def _is_denied(tool: Tool, rules: list[Rule]) -> bool:
    for rule in rules:
        if rule.covers(tool) and (rule.tier is not Tier.DENY or not rule.when):
            return rule.tier is Tier.DENY
    return False
