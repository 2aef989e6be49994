"""What discovery chooses from, and what it leaves alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gateway.guard.rules import Rule, RuleSet, Tier
from gateway.places import covering
from gateway.scene import Scene
from gateway.tools.definition import Tool


@dataclass(frozen=True)
class Choice:
    """`standing` is always offered: the tools that come with a setting, or touch only their own conversation."""

    standing: list[Tool]
    findable: list[Tool]


def is_on(scene: Scene, tools: Collection[Tool]) -> bool:
    skills = len(scene.seed.skills.for_model)
    settings = scene.seed.settings.discovery
    return settings.is_on(len(tools) + skills) and settings.is_on(sum(not _stands(scene, t) for t in tools) + skills)


def choice_among(scene: Scene, tools: Collection[Tool]) -> Choice:
    """A tool that a rule denies this requester here, whatever its arguments, is in neither list."""
    denials = list(_denials(scene))
    usable = [tool for tool in tools if not any(_is_denied(tool, rules) for rules in denials)] if denials else tools
    choice = Choice([], [])
    for tool in usable:
        (choice.standing if _stands(scene, tool) else choice.findable).append(tool)
    return choice


def _stands(scene: Scene, tool: Tool) -> bool:
    built_in = scene.runtime.project.code.built_ins.get(tool.name)
    return tool.confined or bool(built_in and built_in.implied_by)


def _denials(scene: Scene) -> Iterator[list[Rule]]:
    """Of each list of rules that denies anything, those that apply to the requester."""
    project = scene.runtime.project
    policy = project.policy(scene.seed, covering(scene.address.account, scene.place))
    rule_sets: tuple[RuleSet, ...] = (policy.seed, policy.gateway, policy.tenant)
    for rule_set in rule_sets:
        rules = [rule for rule in rule_set.rules if rule.admits(project.people.aliases(scene.requester))]
        if any(rule.tier is Tier.DENY for rule in rules):
            yield rules


def _is_denied(tool: Tool, rules: list[Rule]) -> bool:
    for rule in rules:
        if rule.covers(tool) and (rule.tier is not Tier.DENY or not rule.when):
            return rule.tier is Tier.DENY
    return False
