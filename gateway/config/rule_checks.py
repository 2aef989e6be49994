"""Finds rules that cannot do what they say."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from gateway.config.faults import Findings
from gateway.config.project import Project
from gateway.core.names import is_run
from gateway.core.settings import nearest, suggest
from gateway.core.tool.definition import Tool
from gateway.security.guard.conditions import Condition, can_equal
from gateway.security.guard.decision import SENSITIVE_CAPABILITIES
from gateway.security.guard.rules import Rule, Tier


def rule_faults(rules: Sequence[Rule], tools: Sequence[Tool]) -> Findings:
    for index, rule in enumerate(rules):
        covered = [tool for tool in tools if rule.covers(tool)]
        if not covered:
            yield (index,), f"this rule can never match. {_why_uncovered(rule, tools)}"
        elif all(any(_hides(earlier, rule, tool) for earlier in rules[:index]) for tool in covered):
            yield (index,), "this rule can never match: an earlier one takes all its calls. Move it up, or remove it"
        for at, problem in _key_faults(rule, covered, tools) if covered else ():
            yield (index, *at), problem
        for key in ("quorum", "reviewers", "limit", "allow_untrusted"):
            if rule.tier is Tier.DENY and getattr(rule, key) not in (None, False):
                yield (index, key), "this has no effect on a rule that denies. Remove it"


def _key_faults(rule: Rule, covered: Sequence[Tool], tools: Sequence[Tool]) -> Findings:
    for entry, pattern in enumerate(rule.tool):
        if not any(fnmatchcase(tool.name, pattern) for tool in covered):
            advice = _meant_tool([pattern], tools) or "Add it under `tools`, or remove it"
            yield ("tool", entry), f"`{pattern}` covers none of the tools here. {advice}"
    for name, condition in rule.when.items():
        if problem := _unknown_argument(name, covered) or _impossible_operand(name, condition, covered):
            yield ("when", name), problem
    for entry, name in enumerate(() if isinstance(rule.allow_untrusted, bool) else rule.allow_untrusted):
        if problem := _unknown_argument(name, covered):
            yield ("allow_untrusted", entry), problem


def _unknown_argument(name: str, tools: Sequence[Tool]) -> str | None:
    if name in (arguments := {each for tool in tools for each in tool.signature.names}):
        return None
    return f"no tool of this rule has the argument `{name}`. {suggest(name, arguments, 'arguments')}"


def idle_rule_settings(rules: Sequence[Rule], tools: Sequence[Tool]) -> Findings:
    """Settings that a stricter one overrides."""
    for index, rule in enumerate(rules):
        if rule.tier is Tier.APPROVE and rule.limit:
            yield (index, "limit"), "this rule gives Tier 3 even within its limit"
        for tool in tools if rule.tier < Tier.APPROVE else ():
            reached = rule.covers(tool) and not any(_hides(earlier, rule, tool) for earlier in rules[:index])
            if reached and tool.capabilities & SENSITIVE_CAPABILITIES and not rule.names(tool):
                yield (index,), f"`{tool.name}` stays at Tier 3 for its capabilities, unless a rule names it"


def _hides(earlier: Rule, later: Rule, tool: Tool) -> bool:
    everyone = not earlier.requesters or (bool(later.requesters) and set(later.requesters) <= set(earlier.requesters))
    always = all(name in later.when and wide.includes(later.when[name]) for name, wide in earlier.when.items())
    return earlier.covers(tool) and everyone and always


def _impossible_operand(name: str, condition: Condition, tools: Sequence[Tool]) -> str | None:
    """Such as `amount: "> 50"`, which asks whether a number is that text."""
    shapes = [shape for tool in tools for shape in tool.signature.shapes(name)]
    for operand in (*condition.options, *([] if condition.ne is None else [condition.ne])):
        if not any(can_equal(shape, operand) for shape in shapes):
            choices = [str(choice) for shape in shapes for choice in shape.get("enum", ())]
            types = " or ".join(dict.fromkeys(shape["type"] for shape in shapes if "type" in shape))
            how = f"Its type is {types}. Write a comparison such as {{gte: 50}} or {{in: [a, b]}}"
            hint = suggest(str(operand), choices, "values") if choices else how
            return f"`{name}` can never be {'empty' if operand is None else f'`{operand}`'}. {hint}"
    return None


def _why_uncovered(rule: Rule, tools: Sequence[Tool]) -> str:
    categories = {tool.category for tool in tools if tool.category}
    if rule.category and rule.category not in categories:
        return f"No tool here has the category `{rule.category}`. {suggest(rule.category, categories, 'categories')}"
    advice = _meant_tool(rule.tool, tools) or "Add its tool under `tools`, or remove the rule"
    return f"It covers none of the tools here. {advice}"


def _meant_tool(patterns: Sequence[str], tools: Sequence[Tool]) -> str | None:
    """The server `git` calls its own tool `git_commit`, which makes it `git_git_commit` here."""
    names = [tool.name for tool in tools]
    for pattern in patterns:
        prefixed = next((name for name in names if name.endswith(f"_{pattern}")), None)
        if pattern not in names and (meant := prefixed or nearest(pattern, names, likeness=0.75)):
            return f"Did you mean `{meant}`?"
    return None


def unknown_runs(project: Project, rules: Sequence[Rule]) -> Findings:
    """A rule for a schedule or webhook that no seed has can never match."""
    named = [(index, name) for index, rule in enumerate(rules) for name in rule.requesters if is_run(name)]
    known = set(_runs(project)) if named else set()
    for index, name in named:
        if name not in known:
            yield (index, "requesters"), f"there is no `{name}`. {suggest(name, known, 'schedules and webhooks')}"


def _runs(project: Project) -> Iterator[str]:
    for seed in project.seeds.values():
        yield from (f"schedule:{schedule.name}" for schedule in seed.settings.schedules)
        yield from (f"webhook:{hook.name}" for hook in seed.settings.webhooks)
        yield from (f"posting:{kind}" for kind in ("feed", "tick", "reply") if seed.settings.posting)
