"""The guard's reasons, for whoever writes the rules and for whoever reads a card."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from gateway.core.clock import format_duration
from gateway.security.guard.conditions import Condition
from gateway.security.guard.levels import Level
from gateway.security.guard.rules import Limit, Match, Tier

CAPABILITIES = {
    "admin": "uses an administrator's rights",
    "financial": "involves money",
    "pii_access": "reaches personal data",
}
_CONSEQUENCES = {
    Tier.RUN: "runs without approval",
    Tier.REVIEW: "is looked over afterwards",
    Tier.APPROVE: "needs approval",
    Tier.DENY: "is not allowed",
}
_COMPARISONS = {
    "eq": "is {}",
    "ne": "is not {}",
    "gt": "is more than {}",
    "gte": "is {} or more",
    "lt": "is less than {}",
    "lte": "is {} or less",
    "in": "is one of {}",
    "matches": "fits the pattern {}",
}


class Reason(NamedTuple):
    """One reason for a verdict, in two wordings.

    `exact` is for `explain`, the console, the audit chain and the model. `plain` is for a card, so it has no tier,
    seed or rule number in it.
    """

    exact: str
    plain: str

    @classmethod
    def same(cls, text: str) -> Self:
        return cls(text, text)


UNTRUSTED = Reason(
    "The conversation holds untrusted content, which may have steered the model. /new clears it.",
    "The assistant has read untrusted content from outside, which may have influenced this request. "
    "The requester can clear that with /new.",
)
MADE_UP_ADDRESS = Reason(
    "No person and no outside result gave this address word for word.",
    "Nobody gave this address word for word: the assistant put it together.",
)
SUSPICIOUS = Reason(
    "The request looks like an attempt to override the seed's instructions.",
    "The message looks like an attempt to override the assistant's instructions.",
)
SHELL = Reason("It runs a shell command, and no rule names it.", "This action runs a command on a computer.")
FLAGGED = Reason(
    "A reviewer flagged an earlier call of this tool.", "A reviewer flagged an earlier action of this kind."
)
UNSETTLED = Reason(
    "An earlier call of this tool in this conversation has an unknown outcome.",
    "An earlier action of this kind has an unknown outcome.",
)
UNKNOWN_ROLES = Reason.same(
    "The requester's roles could not be looked up, so the strictest rule applies. They can ask again."
)


def by_rule(match: Match) -> Reason:
    rule, when = match.rule, _exact(match.rule.when)
    exact = f"{match.label} says {rule.tier}" + (f" when {when}." if when else ".")
    if rule.reason:
        return Reason(f"{exact} {rule.reason}", rule.reason)
    cases = [*["this person asks"] * bool(rule.requesters), *_plain(rule.when)]
    plain = f"This action {_CONSEQUENCES[rule.tier]}" + (f" when {' and '.join(cases)}." if cases else ".")
    return Reason(exact, plain)


def by_uncertain_rule(match: Match) -> Reason:
    rule = match.rule
    plain = f"It cannot be told whether {' and '.join(_plain(rule.when))}."
    exact = f"{match.label} cannot be evaluated for these arguments ({_exact(rule.when)})."
    return Reason(exact, f"{plain} {rule.reason}" if rule.reason else plain)


def by_limit(match: Match, limit: Limit) -> Reason:
    rule = match.rule
    plain = (
        f"The requester has reached their limit of {limit.calls} in {format_duration(limit.seconds)} without approval."
    )
    exact = f"{match.label} has reached its limit of {limit} for this requester."
    return Reason(exact, f"{plain} {rule.reason}" if rule.reason else plain)


def by_other_speakers(match: Match) -> Reason:
    return Reason(
        f"{match.label} does not cover everyone who has spoken in this conversation. /new starts afresh.",
        "Not everyone who has spoken here may ask for this, and any of them may have influenced it.",
    )


def by_untyped(arguments: Sequence[str]) -> Reason:
    """Only this turn's message counts here, while a card also marks what was typed in an earlier one."""
    names = ", ".join(f"“{name}”" for name in arguments)
    exact = f"The requester did not type the value of {', '.join(arguments)}."
    return Reason(exact, f"The message that asked for this does not give the value of {names}.")


def by_capabilities(sensitive: Sequence[str]) -> Reason:
    plain = f"This action {' and '.join(CAPABILITIES[each] for each in sensitive)}."
    return Reason(f"It has the capability {', '.join(sensitive)}.", plain)


def by_default(level: Level) -> Reason:
    exact = f"It has side effects, and no rule covers it (the level is {level.name})."
    return Reason(exact, f"This action changes something, so it {_CONSEQUENCES[level.default_tier]}.")


def _exact(when: Mapping[str, Condition]) -> str:
    return " and ".join(f"{name} {condition}" for name, condition in when.items())


def _plain(when: Mapping[str, Condition]) -> list[str]:
    return [
        f"{name.replace('_', ' ')} " + " and ".join(_COMPARISONS[key].format(shown) for key, shown in each.operands)
        for name, each in when.items()
    ]
