"""Task grants, steerable arguments and lists of tools, on the pure function."""

from dataclasses import replace

import pytest

from gateway.core.tool.definition import confined
from gateway.features.registry import BUILT_INS
from gateway.security.guard.decision import Facts, decide, task_tools
from gateway.security.guard.rules import Rule
from seedgate import tool
from tests.gateway.security.guard.test_decision import (
    ANA,
    APPROVE,
    BEN,
    CARD,
    DENY,
    FETCH,
    PAY,
    READ,
    REVIEW,
    RUN,
    SHELL,
    TOOLS,
    WRITE,
    policy,
    tier,
)

GRANTED = Facts(requester=ANA, speakers=frozenset({ANA}), untrusted=True, task_grants={"desk": "r1"})
LEGAL = {"when": {"a": "Y"}, "tier": 3, "reviewers": "legal"}
BO = "bo@example.org"


@tool(name="write", open_world=True)
def mail(to: str, body: str, cc: str = "") -> None: ...


@pytest.mark.parametrize(
    "rules", [[], [{"tool": "write", "tier": 1}], [{"tool": "wr*", "tier": 3}], [{"category": "office", "tier": 3}]]
)
def test_a_task_grant_covers_what_its_group_would_be_asked(rules):
    assert decide(WRITE, {}, policy(seed=rules), replace(GRANTED, task_grants={})).coverable
    verdict = decide(WRITE, {}, policy(seed=rules), GRANTED)
    assert (verdict.tier, verdict.covered_by) == (REVIEW, "r1")


@pytest.mark.parametrize(
    ("called", "arguments", "settings", "facts"),
    [
        (FETCH, {}, {}, {}),
        (PAY, {}, {"seed": [{"tool": "pay", "tier": 1}]}, {}),
        (SHELL, {}, {"level": "permissive"}, {}),
        (replace(WRITE, lasting=True), {}, {}, {}),
        (confined(WRITE), {}, {"seed": [{"tier": 3}]}, {}),
        (WRITE, {}, {"seed": [{"tool": ["pay", "write"], "tier": 3}]}, {}),
        (WRITE, {"a": "x"}, {"gateway": [{"tool": "write", "when": {"a": "y"}, "tier": 3}]}, {}),
        (WRITE, {}, {"seed": [{"tier": 3, "quorum": 2}]}, {}),
        (WRITE, {}, {"seed": [{"tier": 3, "reviewers": "legal"}]}, {}),
        (
            WRITE,
            {"a": "Y"},
            {"seed": [LEGAL, {"when": {"a": "y"}, "tier": 3}]},
            {},
        ),
        (WRITE, {"a": "x"}, {"seed": [{"when": {"a": {"gt": 1}}, "tier": 1}]}, {}),
        (WRITE, {}, {"level": "paranoid"}, {}),
        (WRITE, {"amount": 100}, {}, {}),
        (WRITE, {"text": CARD}, {}, {}),
        (WRITE, {}, {}, {"suspicious": True}),
        (WRITE, {}, {}, {"flagged": True}),
        (WRITE, {}, {}, {"unsettled": True}),
        (WRITE, {}, {}, {"speakers": frozenset({ANA, BEN})}),
    ],
)
def test_a_task_grant_is_neither_offered_for_nor_covers(called, arguments, settings, facts):
    verdict = decide(called, arguments, policy(**settings), replace(GRANTED, **facts))
    assert (verdict.tier, verdict.covered_by) == (APPROVE, None)
    assert not verdict.coverable or verdict.reviewers == "legal"


def test_a_task_grant_lifts_no_denial_and_no_limit_on_a_named_tool():
    assert decide(WRITE, {}, policy(seed=[{"tier": "deny"}]), GRANTED).tier is DENY
    limited = policy(seed=[{"tool": "write", "tier": 1, "limit": "1/1h"}])
    (key,) = decide(WRITE, {}, limited, GRANTED).counted
    assert decide(WRITE, {}, limited, replace(GRANTED, uses={key: 1})).tier is APPROVE


def test_a_task_grant_comes_before_a_timed_one_so_that_no_call_gets_a_card():
    both = replace(GRANTED, untrusted=False, grants=frozenset({("default", "desk")}))
    assert decide(WRITE, {}, policy(), both).covered_by == "r1"


def test_the_tools_of_a_task_grant():
    assert task_tools(TOOLS, policy("permissive"), Facts(), "desk") == ("write", "save")
    assert task_tools(TOOLS, policy(seed=[{"tool": "write", "tier": 3, "reviewers": "legal"}]), Facts(), "desk") == ()
    sometimes = policy(seed=[{"tool": "re*", "when": {"path": "keys"}, "tier": 3}])
    assert task_tools(TOOLS, sometimes, Facts(), "desk") == ("read", "write")


def test_the_only_built_in_with_side_effects_of_its_own_that_a_task_grant_covers_is_file_write():
    acting = [each.tool for each in BUILT_INS if not (each.tool.read_only or each.tool.composite)]
    everything = replace(policy("permissive", [{"tier": 3}]), listed=frozenset(each.name for each in acting))
    assert task_tools(acting, everything, Facts(), "desk") == ("file_write",)


@pytest.mark.parametrize(
    ("steerable", "arguments", "expected"),
    [
        (["body"], {}, RUN),
        ("body", {"cc": BO}, RUN),
        (["body"], {"to": "eve@example.net"}, APPROVE),
        (["body"], {"cc": "eve@example.net"}, APPROVE),
        (["body"], {"body": CARD}, APPROVE),
        ([], {}, APPROVE),
        ([], {"body": "hello"}, RUN),
        ("true", {"to": "eve@example.net"}, RUN),
        (False, {"body": "hello"}, APPROVE),
    ],
)
def test_outside_content_may_steer_only_the_named_arguments(steerable, arguments, expected):
    rules = policy(seed=[{"tier": 1, "allow_untrusted": steerable}])
    call = {"to": BO, "body": "A summary", "cc": ""} | arguments
    assert tier(mail, rules, call, untrusted=True, typed=(f"Say hello to {BO}.",)) is expected


def test_an_entry_of_a_list_names_its_tool_as_a_single_one_does():
    listed = policy(seed=[{"tool": ["wr*", "pay"], "tier": 2}])
    assert [tier(each, listed) for each in (WRITE, PAY, READ)] == [REVIEW, REVIEW, RUN]
    assert tier(PAY, policy(seed=[{"tool": ["write", "pa*"], "tier": 2}])) is APPROVE


def test_a_rule_with_one_tool_keeps_the_key_under_which_its_counts_are_stored():
    assert Rule(tool="refund", tier=2).selector == Rule(tool=["refund"], tier=3).selector == "50123147344d4a5b"


def test_nothing_holds_a_withdrawal_back():
    assert tier(replace(WRITE, withdraws=True), policy("paranoid", [{"tier": "deny"}]), untrusted=True) is RUN
