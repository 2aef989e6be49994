"""Rules, and which of them a call matches."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator

from gateway.core.clock import format_duration, parse_duration
from gateway.core.names import GroupName, RequesterName, ToolPattern
from gateway.core.settings import AnyCase, Count, Many, Settings
from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments
from gateway.security.guard.conditions import Condition, all_hold


class Tier(IntEnum):
    """What happens to a call. In order of strictness."""

    RUN = 1
    REVIEW = 2
    APPROVE = 3
    DENY = 4

    @property
    def written(self) -> int | str:
        return "deny" if self is Tier.DENY else self.value

    def __str__(self) -> str:
        return "deny" if self is Tier.DENY else f"Tier {self.value}"


def _tier(value: object) -> Tier:
    for tier in Tier:
        if str(value).strip().lower() == str(tier.written):
            return tier
    raise ValueError(f"`{value}` is not a tier. Write 1 (run), 2 (run, then review), 3 (wait for approval) or deny")


class Limit(NamedTuple):
    calls: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.calls}/{format_duration(self.seconds)}"


def _limit(value: object) -> Limit:
    if not (match := re.fullmatch(r"([1-9][0-9]{0,8}) */ *([0-9].*)", str(value))):
        raise ValueError(f"`{value}` is not a limit. Write calls/period, such as 3/24h")
    return Limit(int(match[1]), parse_duration(match[2]))


def _switch_or_names(value: object) -> object:
    if not all(isinstance(each, str | int) for each in (value if isinstance(value, list | tuple) else [value])):
        raise ValueError("write true, or the arguments that outside content may steer, such as [subject, body]")
    return value


class Rule(Settings):
    never_empty = ("tool", "category", "requesters", "when")

    tool: Many[ToolPattern] = ()
    """The tools that it covers, by name or glob. With no `category` either, it covers all."""
    category: Annotated[str, AnyCase] | None = None
    """The category of tools that it covers."""
    requesters: Many[RequesterName] = ()
    """Limits it to these people, or to `schedule:NAME`, `webhook:NAME` or `key:NAME`."""
    when: dict[str, Condition] = {}
    """A test for each argument. All must hold."""
    tier: Annotated[Tier, PlainValidator(_tier)]
    """1 runs the call, 2 runs it and tells reviewers, 3 waits for approval, and `deny` refuses."""
    reason: Annotated[str, AfterValidator(str.strip), Field(max_length=500)] | None = None
    """The sentence that the card gives as its reason."""
    quorum: Count | None = None
    """Raises the number of people who must approve."""
    reviewers: GroupName | None = None
    """Another group to decide."""
    limit: Annotated[Limit, PlainValidator(_limit)] | None = None
    """Calls for each person, such as `3/24h`. Further ones wait for approval."""
    allow_untrusted: Annotated[
        Annotated[bool | Many[str], Field(union_mode="left_to_right")], BeforeValidator(_switch_or_names)
    ] = False
    """Lets untrusted content steer the call, or only the arguments listed."""

    @property
    def patterns(self) -> tuple[str, ...]:
        return self.tool or ("*",)

    def covers(self, tool: Tool) -> bool:
        return self.category in (None, tool.category) and any(fnmatchcase(tool.name, each) for each in self.patterns)

    def names(self, tool: Tool) -> bool:
        """By its exact name, and not by a glob or a category alone."""
        return tool.name in self.tool and self.covers(tool)

    def admits(self, aliases: frozenset[str]) -> bool:
        return not self.requesters or not aliases.isdisjoint(self.requesters)

    @cached_property
    def selector(self) -> str:
        """Identifies what it matches, so that counts and grants outlive a change of its tier, limit or position."""
        when = {name: str(condition) for name, condition in self.when.items()}
        tools = sorted(self.tool) if len(self.tool) > 1 else next(iter(self.tool), None)  # the digest is stored
        matchers = json.dumps([tools, self.category, sorted(self.requesters), when], sort_keys=True)
        return hashlib.sha256(matchers.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class RuleSet:
    """One owner's rules. `owner` is "the seed", "the gateway" or "tenant NAME"."""

    owner: str
    rules: Sequence[Rule]

    def key(self, rule: Rule) -> str:
        return f"{self.owner}:{rule.selector}"

    def first_match(self, tool: Tool, arguments: Arguments, requester: frozenset[str]) -> "Match | None":
        for number, rule in enumerate(self.rules, 1):
            if rule.covers(tool) and rule.admits(requester):
                holds = all_hold([condition.holds(arguments.get(name)) for name, condition in rule.when.items()])
                if holds is not False:
                    return Match(rule, self.key(rule), f"Rule {number} of {self.owner}", certain=holds is True)
        return None


@dataclass(frozen=True)
class Match:
    """A rule that matches a call. It is not `certain` if the rule's `when` could not be evaluated."""

    rule: Rule
    key: str
    label: str
    certain: bool
