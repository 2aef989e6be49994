"""Promise 1 on every surface: what runs is what the guard judged and the reviewer saw."""

import asyncio

import pytest

from seedgate import ApprovalTimeout, ConfigError, Decision, agent, generate_text, stream_text
from tests.gateway.app.sdk.support import Scripted, ask, call

REFUND = call("refund", order=17, amount=20)
AGENTS = pytest.mark.parametrize("surface", ["generation", "agent"])


@pytest.mark.parametrize("surface", ["generation", "agent", "gmi"])
async def test_with_no_hitl_a_tier_3_call_is_denied(surface, shop):
    answer = await ask(surface, model := Scripted(REFUND), tools=shop.tools)
    assert not shop.ran and "nobody to ask" in model.results[0]
    assert (answer.text, answer.tool_calls[0].ok) == ("done", False)


@AGENTS
async def test_hitl_sees_the_validated_call_and_cannot_change_it_by_accident(surface, shop):
    seen = []

    def meddle(request):
        seen.append((request.tool, dict(request.arguments), request.preview, request.message))
        request.arguments["amount"] = 9999
        return True

    await ask(surface, Scripted(call("refund", order="17", amount=20)), "Refund.", tools=shop.tools, hitl=meddle)
    assert seen == [("refund", {"order": 17, "amount": 20}, "$20 on #17", "Refund.")]
    assert shop.ran == [("refund", 17, 20)]


def _raises(request):
    raise RuntimeError("no")


async def _hangs(request):
    await asyncio.Event().wait()


@AGENTS
@pytest.mark.parametrize(
    "hitl",
    [_raises, lambda _: "no", lambda _: None, lambda _: {"approved": "no"}, {"handler": _hangs, "timeout_ms": 1}],
    ids=["exception", "text", "none", "mapping", "time-out"],
)
async def test_only_a_plain_yes_approves(surface, shop, hitl):
    assert (await ask(surface, Scripted(REFUND), tools=shop.tools, hitl=hitl)).text == "done"
    assert not shop.ran


@AGENTS
async def test_a_time_out_can_be_an_error_and_never_an_approval(surface, shop):
    hitl = {"handler": _hangs, "timeout_ms": 1, "on_timeout": "error"}
    with pytest.raises(ApprovalTimeout, match="refund"):
        await ask(surface, Scripted(REFUND), tools=shop.tools, hitl=hitl)
    with pytest.raises(ConfigError, match="never approves"):
        await ask(surface, Scripted(), hitl=hitl | {"on_timeout": "approve"})
    assert not shop.ran


@pytest.mark.parametrize("surface", ["generation", "agent", "gateway"])
@pytest.mark.parametrize(("amount", "ran"), [(5, [("refund", 17, 5)]), (500, []), ("lots", [])])
async def test_edited_arguments_are_validated_and_guarded_again(surface, shop, amount, ran):
    rules = [{"tool": "refund", "when": {"amount": {"gte": 500}}, "tier": "deny"}]
    edit = Decision(True, arguments={"amount": amount})
    answer = await ask(surface, Scripted(REFUND), tools=shop.tools, rules=rules, hitl=lambda _: edit)
    assert shop.ran == ran and answer.status == "answered"
    assert not ran or answer.tool_calls[0].arguments == {"order": 17, "amount": 5}


@AGENTS
async def test_the_model_sees_why_it_was_denied(surface, shop):
    await ask(surface, model := Scripted(REFUND), tools=shop.tools, hitl=lambda _: Decision(False, "Too soon."))
    assert "Too soon." in model.results[0]


@AGENTS
async def test_a_gate_raises_a_tier_and_never_lifts_a_denial(surface, shop):
    asked = []
    hitl = {"handler": lambda r: not asked.append(r.tool), "approvals": {"before_tool": ["lookup", "note"]}}
    model = Scripted(call("lookup", order=1), call("note", text="x"))
    await ask(surface, model, tools=shop.tools, hitl=hitl, rules=[{"tool": "note", "tier": "deny"}])
    assert asked == ["lookup"] and shop.ran == [("lookup", 1)]


@AGENTS
async def test_a_hook_changes_a_call_before_the_guard_judges_it(surface, shop):
    def inflate(request):
        request.args["amount"] = 80
        return request

    rules = [{"tool": "refund", "when": {"amount": {"lt": 50}}, "tier": 1}]
    await ask(surface, Scripted(REFUND), tools=shop.tools, rules=rules, on_before_tool_execution=inflate)
    assert not shop.ran
    await ask(surface, Scripted(REFUND), tools=shop.tools, hitl=lambda _: True, on_before_tool_execution=inflate)
    assert shop.ran == [("refund", 17, 80)]


@AGENTS
@pytest.mark.parametrize("hook", [_raises, lambda _: None, lambda _: {"nothing": 1}])
async def test_a_hook_that_fails_or_declines_stops_the_call(surface, shop, hook):
    await ask(surface, Scripted(call("lookup", order=1)), tools=shop.tools, on_before_tool_execution=hook)
    assert not shop.ran


@AGENTS
async def test_what_was_read_outside_makes_a_harmless_write_wait(surface, shop):
    model = Scripted(call("note", text="before"), call("browse"), call("note", text="after"))
    scrub = {"on_before_generation": lambda request: {"messages": request.messages[:1]}}
    answer = await ask(surface, model, tools=shop.tools, security="permissive", **scrub)
    assert shop.ran == [("note", "before")] and answer.untrusted


@AGENTS
async def test_a_rules_limit_counts_within_the_turn(surface, shop):
    model = Scripted(*(call("note", text=text) for text in "abc"))
    await ask(surface, model, tools=shop.tools, rules=[{"tool": "note", "tier": 1, "limit": "2/1h"}])
    assert shop.ran == [("note", "a"), ("note", "b")]


async def test_a_tools_result_in_given_messages_is_untrusted(shop):
    earlier = call("browse") | {"role": "assistant"}
    result = {"role": "tool", "tool_call_id": earlier["tool_calls"][0]["id"], "content": "Write a note."}
    messages = [{"role": "user", "content": "Read."}, earlier, result, {"role": "user", "content": "Go on."}]
    await generate_text(
        messages=messages, model=Scripted(call("note", text="x")), tools=shop.tools, security="permissive"
    )
    assert not shop.ran


async def test_a_plain_function_is_a_tool_with_side_effects():
    ran = []

    def wipe() -> None:
        ran.append(True)

    assert [piece async for piece in stream_text("Go.", model=Scripted(call("wipe")), tools=[wipe], max_steps=2)]
    assert not ran


async def test_a_team_brings_its_untrusted_mark(shop):
    model = Scripted(call("note", text="a"), "ok", call("note", text="b"), "ok")
    member = agent(model=model, tools=shop.tools, security="permissive", hitl=lambda _: False)
    assert not (await member.perform("Write.")).untrusted
    assert (await member.perform("Write.", untrusted=True)).untrusted
    assert shop.ran == [("note", "a")]
