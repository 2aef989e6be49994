"""What discovery chooses from, and what it leaves alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gateway.guard.rules import Rule, Tier
from gateway.places import covering
from gateway.scene import Scene
from gateway.tools.definition import Tool


@dataclass(frozen=True)
class Choice:
    """`standing` is always offered: the tools that come with a setting, or touch only their own conversation."""

    standing: list[Tool]
    findable: list[Tool]


def is_on(scene: Scene, tools: Collection[Tool]) -> bool:
    settings, skills = scene.seed.settings.discovery, len(scene.seed.skills.for_model)
    return settings.is_on(len(tools) + skills) and settings.is_on(len(_divided(scene, tools).findable) + skills)


def choice_among(scene: Scene, tools: Collection[Tool]) -> Choice:
    """A tool that a rule denies this requester here, whatever its arguments, is in neither list."""
    for rules in _denials(scene):
        tools = [tool for tool in tools if not _is_denied(tool, rules)]
    return _divided(scene, tools)


def _divided(scene: Scene, tools: Collection[Tool]) -> Choice:
    implied = {name for name, built_in in scene.runtime.project.code.built_ins.items() if built_in.implied_by}
    choice = Choice([], [])
    for tool in tools:
        (choice.standing if tool.confined or tool.name in implied else choice.findable).append(tool)
    return choice


def _denials(scene: Scene) -> Iterator[list[Rule]]:
    """Of each list of rules that denies anything, those that apply to the requester."""
    project = scene.runtime.project
    policy = project.policy(scene.seed, covering(scene.address.account, scene.place))
    for rule_set in (policy.seed, policy.gateway, policy.tenant):
        rules = [rule for rule in rule_set.rules if rule.admits(project.people.aliases(scene.requester))]
        if any(rule.tier is Tier.DENY for rule in rules):
            yield rules


def _is_denied(tool: Tool, rules: list[Rule]) -> bool:
    for rule in rules:
        if rule.covers(tool) and (rule.tier is not Tier.DENY or not rule.when):
            return rule.tier is Tier.DENY
    return False
