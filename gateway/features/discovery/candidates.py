"""What discovery chooses from, and what it leaves alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gateway.core.places import covering
from gateway.core.tool.definition import Tool
from gateway.runtime.context import TurnContext
from gateway.security.guard.rules import Rule, Tier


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
