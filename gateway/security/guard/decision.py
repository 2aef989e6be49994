"""The six steps by which every call gets its tier."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from gateway.core.tool.definition import Tool
from gateway.core.tool.signature import Arguments
from gateway.security.guard import reasons, triggers
from gateway.security.guard.levels import Level
from gateway.security.guard.reasons import Reason
from gateway.security.guard.rules import Match, Rule, RuleSet, Tier
from gateway.security.guard.typed import untyped

SENSITIVE_CAPABILITIES = frozenset(reasons.CAPABILITIES)
SHELL = "shell_execute"
NO_RULE = "default"
NO_RULES = RuleSet("nobody", ())


@dataclass(frozen=True)
class Policy:
    """The settings that apply to one seed in one place. `reviewers` is the group that no rule overrides."""

    listed: frozenset[str]
    level: Level
    reviewers: str
    seed: RuleSet = NO_RULES
    gateway: RuleSet = NO_RULES
    tenant: RuleSet = NO_RULES
    capabilities: frozenset[str] | None = None

    def rules_for(self, tool: Tool) -> list[Rule]:
        return [rule for each in (self.gateway, self.seed, self.tenant) for rule in each.rules if rule.covers(tool)]

    def refusal(self, tool: Tool) -> str | None:
        """Step 1: why this seed may not use the tool at all."""
        if not (tool.unlisted or tool.name in self.listed):
            return f"The seed does not list `{tool.name}`."
        if lacking := self.level.permissions.lacking(tool.needs):
            return f"`{tool.name}` needs {', '.join(lacking)}, which the seed's permissions forbid."
        if self.capabilities is not None and (beyond := tool.capabilities - self.capabilities):
            return f"`{tool.name}` needs {', '.join(sorted(beyond))}, which is not among the seed's capabilities."
        return None


@dataclass(frozen=True)
class Facts:
    """All else that a verdict depends on. People are sets of aliases.

    `speakers` is everyone with a message in the model's context. `uses` is the requester's recent calls by rule.
    `grants` has a (rule, group) for each grant of this tool that every speaker holds.
    `task_grants` has, for each group that has allowed this tool for this turn, the request on which it did.
    `typed` is the requester's own words in this turn, and the seed's instructions.
    `given_address` is one that a person or an outside result gave word for word.
    `unknown_roles` are those that the requester may or may not have, since the platform did not say.
    """

    requester: frozenset[str] = frozenset()
    unknown_roles: frozenset[str] = frozenset()
    speakers: frozenset[frozenset[str]] = frozenset()
    untrusted: bool = False
    given_address: str | None = None
    suspicious: bool = False
    flagged: bool = False
    unsettled: bool = False
    uses: Mapping[str, int] = field(default_factory=dict)
    grants: frozenset[tuple[str, str]] = frozenset()
    task_grants: Mapping[str, str] = field(default_factory=dict)
    typed: tuple[str, ...] = ()

    @property
    def alone(self) -> bool:
        return self.speakers <= {self.requester}


@dataclass(frozen=True)
class Verdict:
    """The guard's decision on a call.

    `counted` is the rules whose limit this call uses up. It is `grantable` if a grant would lower the next one.

    It is `coverable` if a task grant would lower it, and `covered_by` is the request whose task grant has.
    `task_tools` is what the grant would cover, where its group gives such grants.
    """

    tier: Tier
    grounds: tuple[Reason, ...]
    reviewers: str
    quorum: int = 1
    rule: str = NO_RULE
    counted: tuple[str, ...] = ()
    grantable: bool = False
    coverable: bool = False
    covered_by: str | None = None
    task_tools: tuple[str, ...] = ()

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(reason.exact for reason in self.grounds)

    @property
    def plain(self) -> tuple[str, ...]:
        """Its reasons for a card, where two rules can come to the same sentence."""
        return tuple(dict.fromkeys(reason.plain for reason in self.grounds))


def decide(tool: Tool, arguments: Arguments, policy: Policy, facts: Facts) -> Verdict:
    """The strictest verdict on any reading of the call. `arguments` are validated, with their defaults filled in."""
    if tool.withdraws:
        return Verdict(
            Tier.RUN, (Reason.same("It can only take back the requester's own requests."),), policy.reviewers
        )
    verdicts = [
        _decide(called, spelling, policy, each)
        for called, given in equivalent_calls(tool, arguments)
        for each, spelling in product(_requesters(facts), _spellings(called, given, policy))
    ]
    # Among equals the last wins, since its rule is the more particular one.
    strictest = max(reversed(verdicts), key=lambda verdict: (verdict.tier, verdict.quorum, not verdict.grantable))
    doubt = [reasons.UNKNOWN_ROLES] if facts.unknown_roles and len({verdict.tier for verdict in verdicts}) > 1 else []
    counted = tuple(dict.fromkeys(rule for verdict in verdicts for rule in verdict.counted))
    strictest = replace(strictest, grounds=(*strictest.grounds, *doubt), counted=counted)
    waiting = [verdict for verdict in verdicts if verdict.tier >= Tier.APPROVE]
    if not all(verdict.coverable and verdict.reviewers == strictest.reviewers for verdict in waiting):
        return replace(strictest, coverable=False)
    if strictest.coverable and (request := facts.task_grants.get(strictest.reviewers)):
        lowered = replace(strictest, tier=Tier.REVIEW, grounds=(Reason.same("A reviewer allowed this for the task."),))
        return replace(lowered, grantable=False, coverable=False, covered_by=request)
    return strictest


def task_tools(tools: Iterable[Tool], policy: Policy, facts: Facts, reviewers: str) -> tuple[str, ...]:
    """Those about which this group could be asked later in the turn, and which its task grant would then cover."""
    later = Facts(requester=facts.requester, untrusted=True)

    def may_be_covered(tool: Tool) -> bool:
        if any(rule.when or rule.limit for rule in policy.rules_for(tool)):  # it depends on the call
            return _fits_a_task(tool, policy)
        verdict = decide(tool, {}, policy, later)
        return verdict.coverable and verdict.reviewers == reviewers

    return tuple(tool.name for tool in tools if may_be_covered(tool))


def equivalent_calls(tool: Tool, arguments: Arguments) -> Iterator[tuple[Tool, Arguments]]:
    """As it is made, and then as the call of another tool that it amounts to, so that it is no way round that one."""
    yield tool, arguments
    if tool.stands_for:
        other, translate = tool.stands_for
        if translated := translate(arguments):
            yield other, translated


def _requesters(facts: Facts) -> Iterator[Facts]:
    """As they are known, and then with each role that they may have."""
    yield facts
    for role in sorted(facts.unknown_roles):
        holder = facts.requester | {role}
        speakers = frozenset(holder if each == facts.requester else each for each in facts.speakers)
        yield replace(facts, requester=holder, speakers=speakers)


def _spellings(tool: Tool, arguments: Arguments, policy: Policy) -> Iterator[Arguments]:
    """As they are given, and then with each rule's value that they nearly have: a tool may treat the two alike."""
    values = {name: [value] for name, value in arguments.items()}
    for rule in policy.rules_for(tool):
        for name in rule.when.keys() & arguments.keys():
            values[name] += [each for each in rule.when[name].near_misses(arguments[name]) if each not in values[name]]
    return (dict(zip(values, spelling, strict=True)) for spelling in product(*values.values()))


def _decide(tool: Tool, arguments: Arguments, policy: Policy, facts: Facts) -> Verdict:
    if refusal := policy.refusal(tool):
        return Verdict(Tier.DENY, (Reason(refusal, "The assistant may not use this tool."),), policy.reviewers)

    matches = _matches(tool, arguments, policy, facts)
    rulings = [_ruling(match, facts) for match in matches] or [_default(tool, policy.level)]
    tier = max(tier for tier, _ in rulings)
    grounds = [reason for ruled, reason in rulings if ruled == tier]
    deciding = [match for match, (ruled, _) in zip(matches, rulings, strict=False) if ruled == tier]
    if tier is Tier.DENY:
        return Verdict(tier, tuple(grounds), policy.reviewers)

    named = any(match.rule.names(tool) for match in deciding)
    held_by_name = named and tier is Tier.APPROVE  # also past the rule's limit
    if (danger := _danger(tool)) and not named:
        grounds = grounds if matches and tier is Tier.APPROVE else []
        own_words = next((match.rule.reason for match in deciding if grounds and match.rule.reason), None)
        tier, grounds = Tier.APPROVE, [danger._replace(plain=own_words or danger.plain), *grounds]

    rule = "+".join(match.key for match in deciding) or NO_RULE
    reviewers = next((match.rule.reviewers for match in matches if match.rule.reviewers), policy.reviewers)
    quorum = max((match.rule.quorum or 1 for match in matches), default=1)
    triggered, holds = [*_triggers(tool, arguments, policy.level, facts)], [*_holds(policy.level, facts, matches)]
    objections = [*triggered, *_steering(tool, arguments, policy.level, facts, deciding), *holds]
    plain = quorum == 1 and not (triggered or holds) and all(match.certain for match in matches)
    can_grant = plain and tier is Tier.APPROVE and not objections
    asks = tier is Tier.APPROVE or bool(objections)
    coverable = plain and asks and facts.alone and not held_by_name and _fits_a_task(tool, policy)
    if objections:
        tier, grounds = Tier.APPROVE, [*objections, *(grounds if tier is Tier.APPROVE else ())]
    elif can_grant and (rule, reviewers) in facts.grants and not (coverable and reviewers in facts.task_grants):
        tier, grounds, coverable = Tier.REVIEW, [Reason.same("A reviewer allowed this tool here for a while.")], False

    counted = tuple(match.key for match in matches if match.rule.limit)
    return Verdict(tier, tuple(grounds), reviewers, quorum, rule, counted, can_grant and facts.alone, coverable)


def _fits_a_task(tool: Tool, policy: Policy) -> bool:
    """Whether a task grant may ever cover it. A steered model then gets it unasked, so it must stay in our systems."""
    outlasts = tool.lasting or (tool.confined and not tool.read_only)
    if tool.open_world or outlasts or _danger(tool) or "shell" in tool.needs:
        return False
    return not any(rule.tier is Tier.APPROVE and rule.names(tool) for rule in policy.rules_for(tool))


def _matches(tool: Tool, arguments: Arguments, policy: Policy, facts: Facts) -> list[Match]:
    """The gateway's first match and the seed's, or in their place the tenant's. A denial is never replaced."""
    gateway, seed, tenant = (
        rules.first_match(tool, arguments, facts.requester) for rules in (policy.gateway, policy.seed, policy.tenant)
    )
    general = [match for match in (gateway, seed) if match]
    return [tenant] if tenant and all(match.rule.tier is not Tier.DENY for match in general) else general


def _ruling(match: Match, facts: Facts) -> tuple[Tier, Reason]:
    rule = match.rule
    if not match.certain:
        return max(rule.tier, Tier.APPROVE), reasons.by_uncertain_rule(match)
    if rule.limit and rule.tier < Tier.APPROVE and facts.uses.get(match.key, 0) >= rule.limit.calls:
        return Tier.APPROVE, reasons.by_limit(match, rule.limit)
    return rule.tier, reasons.by_rule(match)


def _default(tool: Tool, level: Level) -> tuple[Tier, Reason]:
    if tool.confined:
        return Tier.RUN, Reason.same("It touches only its own conversation.")
    if tool.composite:
        return Tier.RUN, Reason.same("Each call that it makes is guarded by itself.")
    if tool.read_only:
        return Tier.RUN, Reason.same("It only reads, and no rule covers it.")
    return level.default_tier, reasons.by_default(level)


def _danger(tool: Tool) -> Reason | None:
    """Why only a rule that names this very tool can let it run unapproved."""
    if sensitive := tool.capabilities & SENSITIVE_CAPABILITIES:
        return reasons.by_capabilities(sorted(sensitive))
    return reasons.SHELL if tool.name == SHELL else None


def _triggers(tool: Tool, arguments: Arguments, level: Level, facts: Facts) -> Iterator[Reason]:
    if tool.confined or tool.composite:
        return
    on, acts = level.triggers, not tool.read_only
    reaches_out = acts or tool.open_world
    if acts and on.amount is not None and (reason := triggers.large_amount(arguments, on.amount)):
        yield Reason.same(reason)
    if reaches_out and on.sensitive_data and (reason := triggers.sensitive_data(arguments)):
        yield Reason.same(reason)
    if acts and on.suspicious_input and facts.suspicious:
        yield reasons.SUSPICIOUS


def _steering(tool: Tool, arguments: Arguments, level: Level, facts: Facts, deciding: list[Match]) -> Iterator[Reason]:
    """The trigger `untrusted`, which is the only one that a task grant sets aside."""
    if not (level.triggers.untrusted and facts.untrusted) or _is_exempt(tool, arguments, facts):
        return
    allowances = [match.rule.allow_untrusted for match in deciding if match.rule.allow_untrusted is not False]
    models_own = {name: value for name, value in arguments.items() if name not in tool.bound}
    chosen = untyped(tool.signature, models_own, facts.typed) if allowances else []
    beyond = [[] if free is True else [name for name in chosen if name not in free] for free in allowances]
    if not all(beyond):
        return
    yield reasons.UNTRUSTED
    if tool.fetches and arguments.get(tool.fetches):
        yield reasons.MADE_UP_ADDRESS
    if names := [name for name in tool.signature.names if any(name in each for each in beyond)]:
        yield reasons.by_untyped(names)


def _is_exempt(tool: Tool, arguments: Arguments, facts: Facts) -> bool:
    """A steered model gains little: a query goes to the operator's vendor, and a given address holds no data."""
    fetched = arguments.get(tool.fetches) if tool.fetches else None
    as_given = fetched is not None and fetched == facts.given_address
    closed_read = tool.read_only and not tool.open_world
    return tool.confined or tool.composite or closed_read or tool.searches or as_given


def _holds(level: Level, facts: Facts, matches: list[Match]) -> Iterator[Reason]:
    """What else keeps a call at Tier 3, beyond the reach of a grant."""
    if level.floor is Tier.APPROVE:
        yield Reason(
            f"At the level {level.name}, every call needs approval.", "All that this assistant does needs approval."
        )
    if facts.flagged:
        yield reasons.FLAGGED
    if facts.unsettled:
        yield reasons.UNSETTLED
    for match in matches:
        if not all(map(match.rule.admits, facts.speakers)):
            yield reasons.by_other_speakers(match)
