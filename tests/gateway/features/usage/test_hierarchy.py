"""The router, the primary and the fallbacks, in chat."""

import json

import pytest

from gateway.features.usage.tables import UsageRow
from tests.fakes import Reply, ToolCall
from tests.harness.site import address


def verdict(complexity):
    return json.dumps({"complexity": complexity, "reasoning": "so it seems", "requiresTools": False})


def route_by(site, answer):
    def router(request):
        return answer if "You choose which model" in request.system else "From the router."

    site.director.roles["router"] = router


def calls(site):
    return [(row.role, row.model.removeprefix("openai/"), row.finish_reason) for row in site.rows(UsageRow)]


async def test_a_plain_turn_is_one_call_whose_usage_is_committed_with_the_answer(site, room):
    site.config["model"]["price"] = {"input": 2, "output": 10}
    await site.start()
    await site.ask(room, "ana", Reply("Counted.", usage=(1000, 50)))
    await room.expect("Counted.")
    (row,) = site.rows(UsageRow)
    assert (row.role, row.seed, row.prompt_tokens, row.completion_tokens) == ("chat", "shop", 1000, 50)
    assert row.cost_usd == pytest.approx(0.0025) and row.turn and len(site.model.requests) == 1


@pytest.mark.parametrize(
    ("answer", "model"), [(verdict("Easy"), "router"), (verdict("moderate"), "fake"), ("Hard to say.", "fake")]
)
async def test_only_a_clear_verdict_of_simple_goes_to_the_router(site, room, named, answer, model):
    site.seeds["shop"]["models"] = {"router": named("router")}
    route_by(site, answer)
    await site.start()
    await site.ask(room, "ana")
    await room.expect("From the router." if model == "router" else "done")
    assert calls(site) == [("router", "router", "stop"), ("chat", model, "stop")]


async def test_a_verdict_serves_the_whole_turn_and_the_same_request_for_a_minute(site, room, named):
    site.seeds["shop"] |= {"models": {"router": named("router")}, "tools": ["lookup_order"]}
    route_by(site, verdict("complex"))
    await site.start()
    long = "word " * 100
    await (await site.ask(room, "ana", ToolCall("lookup_order", {"order": 1}))).answered()
    for text, wait, verdicts in ((long + "a", 0, 2), (long + "a", 0, 2), (long + "b", 0, 3), (long + "a", 61, 4)):
        for _ in range(wait and 10):  # in steps, so that the lease holds
            await site.advance(wait / 10)
        site.director.roles["fake"] = lambda _: "Answered."
        await room.say(room.platform.user("ana"), text, mention=True)
        await room.expect("Answered.")
        assert len(site.rows(UsageRow, role="router")) == verdicts


async def test_a_router_that_is_down_costs_one_attempt(site, room, named):
    site.seeds["shop"]["models"] = {"router": named("router")}
    await site.start()
    site.model.fail(1, 500)
    await (await site.ask(room, "ana")).answered()
    assert calls(site) == [("router", "router", "error"), ("chat", "fake", "stop")]


async def test_a_fallback_in_mid_turn_repeats_no_tool_and_the_next_turn_starts_at_the_primary(site, room, named):
    def call_and_fail(_):
        site.model.fail(1, 503)
        return ToolCall("lookup_order", {"order": 1})

    site.seeds["shop"] |= {"models": {"fallback": named("spare")}, "tools": ["lookup_order"]}
    await site.start()
    turn = await site.ask(room, "ana", call_and_fail, ToolCall("lookup_order", {"order": 2}))
    await turn.answered()
    await site.flush(turn)
    assert [request.model for request in site.model.requests] == ["fake", "fake", "spare", "spare", "fake"]
    assert site.calls("lookup_order") == [{"order": 1}, {"order": 2}]
    assert [role for role, *_ in calls(site)] == ["chat", "chat", "fallback", "fallback", "chat"]


async def test_the_fallback_audits_too_while_the_seeds_own_model_is_down(site, room, named):
    def spare(request):
        if "You audit" in request.system:
            return json.dumps({"passed": True, "severity": "none"})
        site.model.fail(1, 503)
        return "From the spare."

    site.seeds["shop"] |= {"models": {"fallback": named("spare")}, "security": "strict"}
    site.director.roles["spare"] = spare
    await site.start()
    site.model.fail(1, 503)
    await site.ask(room, "ana")
    await room.expect("From the spare.")
    assert calls(site)[2:] == [("auditor", "fake", "error"), ("auditor", "spare", "stop")]


async def test_operators_hear_once_of_a_model_that_only_its_fallback_hides(site, room, named):
    alerts = room.platform.room("alerts")
    site.config["alerts"] = [address(alerts)]
    site.seeds["shop"] |= {"models": {"fallback": named("spare")}}
    await site.start()
    for _ in range(2):
        site.model.fail(1, 404)
        await (turn := await site.ask(room, "ana")).answered()
    await site.flush(turn)
    assert ["out of service" in message.text for message in alerts.replies] == [True]


async def test_an_answer_that_the_token_limit_cut_is_marked(site, room):
    await site.start()
    await site.ask(room, "ana", Reply("Yes, but", finish_reason="length"))
    assert (await room.expect("cut short")).text.startswith("Yes, but")
