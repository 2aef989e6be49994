"""The six steps, on the pure function."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.security.guard.decision import Facts, Policy, decide
from gateway.security.guard.levels import LEVELS, Triggers
from gateway.security.guard.rules import Rule, RuleSet, Tier
from seedgate import tool

RUN, REVIEW, APPROVE, DENY = Tier


def anything(**options):
    return tool(**options)(lambda: None)


READ = anything(name="read", read_only=True)
FETCH = anything(name="fetch", read_only=True, open_world=True)
WRITE = anything(name="write", category="office")
PAY = anything(name="pay", category="money", capabilities=["financial"])
SHELL = anything(name="shell", needs=["shell"])
SAVE = anything(name="save", needs=["files:write"])
LOAD = anything(name="load", read_only=True, needs=["files:read"])
TOOLS = (READ, FETCH, WRITE, PAY, SHELL, SAVE, LOAD)
ANA, BEN = frozenset({"ana", "work:role:ops"}), frozenset({"ben"})
CARD = "4111 1111 1111 1111"


def policy(level="balanced", seed=(), gateway=(), tenant=()):
    written = {"seed": seed, "gateway": gateway, "tenant": tenant}
    rules = {owner: RuleSet(f"the {owner}", [Rule(**rule) for rule in each]) for owner, each in written.items()}
    return Policy(frozenset(tool.name for tool in TOOLS), LEVELS[level], "desk", **rules)


def tier(tool, policy, arguments=None, **facts):
    return decide(tool, arguments or {}, policy, Facts(**facts)).tier


def granted(tool, arguments, policy, facts):
    """The verdict once a reviewer has granted just this."""
    first = decide(tool, arguments, policy, facts)
    return decide(tool, arguments, policy, replace(facts, grants=frozenset({(first.rule, first.reviewers)})))


@pytest.mark.parametrize(
    ("level", "tiers"),
    [
        ("dangerous", [RUN, RUN, RUN, APPROVE, RUN, RUN, RUN]),
        ("permissive", [RUN, RUN, REVIEW, APPROVE, REVIEW, REVIEW, RUN]),
        ("balanced", [RUN, RUN, APPROVE, APPROVE, DENY, DENY, RUN]),
        ("strict", [RUN, RUN, APPROVE, APPROVE, DENY, DENY, RUN]),
        ("paranoid", [APPROVE, APPROVE, APPROVE, APPROVE, DENY, DENY, DENY]),
    ],
)
def test_each_level_with_no_rules(level, tiers):
    assert [tier(tool, policy(level)) for tool in TOOLS] == tiers


def test_no_rule_lifts_a_refusal():
    lenient = policy(seed=[{"tier": 1}], tenant=[{"tier": 1}])
    offline = replace(lenient.level, permissions=lenient.level.permissions.model_copy(update={"network": False}))
    assert tier(READ, replace(lenient, listed=frozenset())) is DENY
    assert tier(PAY, replace(lenient, capabilities=frozenset())) is DENY
    assert tier(FETCH, replace(lenient, level=offline)) is DENY


@pytest.mark.parametrize(
    ("seed", "gateway", "tenant", "expected"),
    [
        (1, None, None, RUN),
        (None, 2, None, REVIEW),
        (1, 3, None, APPROVE),
        (2, 1, None, REVIEW),
        (3, 3, 1, RUN),
        (1, 1, 3, APPROVE),
        (None, None, "deny", DENY),
        ("deny", 1, 1, DENY),
        (1, "deny", 1, DENY),
    ],
)
def test_the_seed_the_floor_and_the_tenant(seed, gateway, tenant, expected):
    rules = [[{"tool": "write", "tier": tier}] if tier else [] for tier in (seed, gateway, tenant)]
    assert tier(WRITE, policy("balanced", *rules)) is expected


@pytest.mark.parametrize(
    ("selector", "matches"),
    [
        ({"tool": "w*"}, True),
        ({"tool": "writ"}, False),
        ({"category": "Office"}, True),
        ({"tool": "write", "category": "money"}, False),
        ({"requesters": ["work:role:ops"]}, True),
        ({"requesters": ["ben"]}, False),
        ({"when": {"pages": {"gt": "2"}, "to": "hq"}}, True),
        ({"when": {"pages": {"gt": "3"}, "to": "hq"}}, False),
        ({"when": {"pages": {"gt": "3"}, "to": {"gt": "1"}}}, False),
    ],
)
def test_the_first_rule_whose_every_part_matches_wins(selector, matches):
    rules = policy(seed=[selector | {"tier": 1}, {"tier": "deny"}])
    assert tier(WRITE, rules, {"pages": 3, "to": "hq"}, requester=ANA) is (RUN if matches else DENY)


@pytest.mark.parametrize(("written", "expected"), [(1, APPROVE), (2, APPROVE), ("deny", DENY)])
def test_a_when_in_doubt_matches_at_tier_3_or_stricter_and_no_grant_helps(written, expected):
    rules = policy(seed=[{"when": {"pages": {"lt": 5}}, "tier": written}, {"tier": 1}])
    verdict = granted(WRITE, {"pages": "many"}, rules, Facts())
    assert verdict.tier is expected and "cannot be evaluated" in verdict.reasons[0]


@pytest.mark.parametrize(
    ("seed", "gateway", "expected"),
    [
        ({"tool": "pay", "tier": 1}, None, RUN),
        ({"tool": "pa[y]", "tier": 1}, None, APPROVE),
        ({"category": "money", "tier": 2}, None, APPROVE),
        ({"tool": "pay", "tier": 1}, {"category": "money", "tier": 2}, APPROVE),
    ],
)
def test_a_sensitive_capability_yields_only_to_a_deciding_rule_that_names_the_tool(seed, gateway, expected):
    assert tier(PAY, policy("dangerous", [seed], [gateway] if gateway else [])) is expected


def test_each_matching_limit_counts_and_gives_tier_3_once_it_is_used_up():
    rules = policy(seed=[{"tier": 2, "limit": "5/1h"}], gateway=[{"tier": 1, "limit": "2/24h"}])
    floor, own = decide(WRITE, {}, rules, Facts()).counted
    assert tier(WRITE, rules, uses={floor: 1, own: 4}) is REVIEW
    assert tier(WRITE, rules, uses={own: 5}) is APPROVE
    assert "limit of 2/1d" in decide(WRITE, {}, rules, Facts(uses={floor: 2})).reasons[0]


def test_a_rule_keeps_its_count_when_it_is_moved_or_its_limit_changes():
    before = policy(seed=[{"tool": "write", "tier": 1, "limit": "1/1h"}])
    after = policy(seed=[{"tool": "pay", "tier": 3}, {"tool": "write", "tier": 2, "limit": "9/1h"}])
    assert decide(WRITE, {}, before, Facts()).counted == decide(WRITE, {}, after, Facts()).counted


def test_a_seed_can_neither_lower_the_floor_s_quorum_nor_choose_other_reviewers():
    rules = policy(seed=[{"tier": 3, "reviewers": "pals"}], gateway=[{"tier": 3, "quorum": 2, "reviewers": "board"}])
    verdict = granted(WRITE, {}, rules, Facts())
    assert (verdict.tier, verdict.reviewers, verdict.quorum, verdict.grantable) == (APPROVE, "board", 2, False)


def test_a_grant_lowers_only_its_own_rule_and_reviewers():
    rules = policy(seed=[{"when": {"to": "hq"}, "tier": 3}])
    first = decide(WRITE, {"to": "hq"}, rules, Facts())
    grants = frozenset({(first.rule, "desk")})
    assert first.grantable and tier(WRITE, rules, {"to": "hq"}, grants=grants) is REVIEW
    assert tier(WRITE, rules, {"to": "press"}, grants=grants) is APPROVE
    assert tier(WRITE, replace(rules, reviewers="board"), {"to": "hq"}, grants=grants) is APPROVE


def test_what_one_person_may_do_does_not_cover_another_s_words():
    rules = policy(seed=[{"requesters": ["ana"], "tier": 1}])
    assert tier(WRITE, rules, requester=ANA, speakers=frozenset({ANA})) is RUN
    both = Facts(requester=ANA, speakers=frozenset({ANA, BEN}))
    assert decide(WRITE, {}, rules, both).tier is APPROVE
    assert not decide(WRITE, {}, policy(), both).grantable


@pytest.mark.parametrize(
    ("arguments", "facts", "raised"),
    [
        ({"amount": 100}, {}, {WRITE}),
        ({"note": f"use {CARD}"}, {}, {WRITE, FETCH}),
        ({"cards": {CARD: {"active": True}}}, {}, {WRITE, FETCH}),
        ({"login": {"password": "hunter2222"}}, {}, {WRITE, FETCH}),
        ({}, {"suspicious": True}, {WRITE}),
        ({}, {"untrusted": True}, {WRITE, FETCH}),
    ],
)
def test_each_trigger_raises_its_own_kind_of_call_unless_it_is_off(arguments, facts, raised):
    rules = policy(seed=[{"tier": 1}])
    assert {tool for tool in (READ, FETCH, WRITE) if tier(tool, rules, arguments, **facts) is APPROVE} == raised
    assert tier(WRITE, policy("dangerous"), arguments, **facts) is RUN


@pytest.mark.parametrize(
    ("arguments", "large"),
    [
        *(({name: 100}, True) for name in ("amount", "value", "Price", "cost", "payment")),
        *(({"amount": amount}, True) for amount in (-250, "1e2", "$1,500", "1.500,00 €", "1 000 kr", "1.000.000")),
        *(({"amount": amount}, False) for amount in (99.99, "$99.99", "12.50, thanks", "none", True, None)),
        ({"lines": [{"price": 1}, {"price": 400}]}, True),
        ({"parcel": 5000}, False),
    ],
)
def test_what_counts_as_a_large_amount(arguments, large):
    assert tier(WRITE, policy("permissive"), arguments) is (APPROVE if large else REVIEW)


def test_the_amount_can_be_moved():
    rules = replace(policy(), level=replace(LEVELS["permissive"], triggers=Triggers(amount=5)))
    assert [tier(WRITE, rules, {"cost": cost}) for cost in (4, 5)] == [REVIEW, APPROVE]


def test_allow_untrusted_lifts_that_trigger_alone_and_only_on_the_deciding_rule():
    exempt = {"tier": 1, "allow_untrusted": True}
    assert tier(WRITE, policy(seed=[exempt]), untrusted=True) is RUN
    assert tier(WRITE, policy(seed=[exempt]), untrusted=True, suspicious=True) is APPROVE
    assert tier(WRITE, policy(seed=[exempt], gateway=[{"tier": 2}]), untrusted=True) is APPROVE


@pytest.mark.parametrize("fact", ["flagged", "unsettled"])
def test_a_flag_or_an_unknown_outcome_holds_a_tool_at_any_level(fact):
    assert granted(WRITE, {}, policy("dangerous"), Facts(**{fact: True})).tier is APPROVE


rule_lists = st.lists(
    st.fixed_dictionaries(
        {"tier": st.sampled_from([1, 2, 3, "deny"])},
        optional={
            "tool": st.sampled_from(["*", "pay", "write", "f*"]),
            "requesters": st.sampled_from([["ana"], ["ben"]]),
            "when": st.sampled_from([{"amount": {"lt": 50}}, {"amount": {"ne": 7}}]),
            "quorum": st.integers(1, 2),
            "allow_untrusted": st.booleans(),
        },
    ),
    max_size=2,
)
calls = st.tuples(
    st.sampled_from([READ, FETCH, WRITE, PAY]),
    st.fixed_dictionaries({"amount": st.sampled_from([7, 20, 70, "some", None])}),
    st.builds(policy, st.sampled_from(sorted(LEVELS)), rule_lists, rule_lists, rule_lists),
    st.builds(
        Facts, requester=st.just(ANA), speakers=st.frozensets(st.sampled_from([ANA, BEN])), untrusted=st.booleans()
    ),
)


@given(calls, rule_lists)
def test_a_denial_by_the_seed_or_the_gateway_is_final(call, tenant_rules):
    tool, arguments, rules, facts = call
    alone = decide(tool, arguments, replace(rules, tenant=policy().tenant), facts)
    verdict = granted(tool, arguments, replace(rules, tenant=policy(tenant=tenant_rules).tenant), facts)
    assert verdict.reasons and (verdict.tier is DENY or alone.tier is not DENY)


@given(calls, st.sampled_from(["untrusted", "suspicious", "flagged", "unsettled"]))
def test_a_trigger_only_raises_and_never_denies(call, fact):
    *given, facts = call
    before, after = decide(*given, facts).tier, decide(*given, replace(facts, **{fact: True})).tier
    assert after in (before, max(before, APPROVE))


@given(calls, st.sampled_from([{"price": 100}, {"note": CARD}]))
def test_a_grant_never_lowers_past_a_trigger(call, risky):
    _, arguments, rules, facts = call
    verdict = granted(WRITE, arguments | risky, rules, facts)
    assert rules.level.name == "dangerous" or (verdict.tier >= APPROVE and not verdict.grantable)


@given(calls)
def test_a_grant_is_offered_only_where_it_would_work_and_gives_tier_2_at_best(call):
    before, after = decide(*call), granted(*call)
    assert after.tier is before.tier or (before.tier, after.tier) == (APPROVE, REVIEW)
    assert not before.grantable or after.tier is REVIEW


@pytest.mark.parametrize("written", ["Rival@example.org", " rival@example.org\n", "RIVAL@EXAMPLE.ORG "])
@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ([("rival@example.org", "deny"), (None, 1)], Tier.DENY),
        ([({"in": ["x", "rival@example.org"]}, 3), (None, 1)], Tier.APPROVE),
        ([({"ne": "rival@example.org"}, 1), (None, "deny")], Tier.DENY),
        ([("rival@example.org", 1), (None, "deny")], Tier.DENY),
        ([("other@example.org", "deny"), (None, 1)], Tier.RUN),
    ],
)
def test_a_near_miss_gets_the_stricter_of_its_own_tier_and_the_exact_value_s(written, rules, expected):
    seed = [{"tool": "write", "tier": ruled, **({"when": {"to": to}} if to else {})} for to, ruled in rules]
    assert tier(WRITE, policy(seed=seed), {"to": written}) is expected


def test_a_near_miss_counts_towards_the_exact_value_s_limit():
    rules = policy(seed=[{"when": {"to": {"eq": ["a"]}}, "tier": 1, "limit": "1/1h"}, {"tier": 2}])
    assert decide(WRITE, {"to": ["A"]}, rules, Facts()).counted == decide(WRITE, {"to": ["a"]}, rules, Facts()).counted


@pytest.mark.parametrize(
    ("ops", "interns", "others", "expected"), [(1, "deny", 1, Tier.DENY), (1, 1, 3, Tier.APPROVE), (1, 1, 1, Tier.RUN)]
)
def test_unknown_roles_get_the_strictest_tier_that_any_of_them_could(ops, interns, others, expected):
    roles = {"work:role:ops": ops, "work:role:interns": interns}
    rules = policy(seed=[*({"requesters": role, "tier": ruled} for role, ruled in roles.items()), {"tier": others}])
    assert tier(WRITE, rules, requester=BEN, speakers=frozenset([BEN]), unknown_roles=frozenset(roles)) is expected
