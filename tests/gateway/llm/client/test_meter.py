"""Meters nest, and so do their allowances."""

from gateway.llm.client.meter import Allowance, Amount, Meter
from gateway.llm.client.usage import ModelCall, Usage


def charge(meter, tokens, usd):
    meter.charge(ModelCall("openai/fake", Usage(tokens, 0, usd), "stop", 0, 0))


def test_a_call_is_charged_outwards_and_the_tightest_limit_holds():
    outer = Meter(allowance=Allowance(tokens=100))
    inner, sibling = Meter(outer, Allowance(tokens=80, usd=1)), Meter(outer)
    charge(inner, 30, 0.25)
    charge(sibling, 40, 0.5)
    assert inner.left == Allowance(tokens=30, usd=0.75) and not inner.reached
    charge(sibling, 30, 0)
    assert inner.reached == ["tokens"] and inner.usage.total_tokens == 30


def test_an_unknown_cost_reaches_only_a_limit_in_dollars():
    outer = Meter(allowance=Allowance(tokens=100))
    charge(inner := Meter(outer, Allowance(usd=5)), 1, None)
    assert (inner.reached, outer.reached) == (["usd"], [])


def test_ten_dimes_make_a_dollar():
    assert Allowance(usd=1).reached(sum([Amount(usd=0.1)] * 10, Amount())) == ["usd"]
