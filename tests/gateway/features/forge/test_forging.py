"""Forging and using tools, in a whole gateway."""

import json

from gateway.storage.db.tables import Approval, AuditEntry
from tests.fakes import ToolCall
from tests.gateway.features.forge.smith import AT_ONCE, LOOK, NOTE, REFUND, compose, sandbox, verdict
from tests.harness import address


async def test_a_tool_is_tested_judged_and_used_in_one_turn_and_ends_at_new(site, smiths):
    desk = await smiths.desk(discovery=True)
    await site.start()
    cases = [{"input": {"word": "fig"}, "expectedOutput": {"text": "FIG"}}]
    turn = await smiths.turn(desk.room, sandbox("shout", testCases=cases), ToolCall("shout", {"word": "kiwi"}))
    assert json.loads(turn.results[0])["toolId"].startswith("emergent_")
    assert turn.results[1] == '{"text":"KIWI"}'
    assert "shout" in turn.requests[1].tools
    (judged,) = smiths.judged
    assert "toUpperCase" in judged.transcript and "FIG" in judged.transcript

    await smiths.new(desk.room)
    assert "no tool `shout`" in (await smiths.results(desk.room, ToolCall("shout", {"word": "kiwi"})))[0]
    assert await smiths.scopes() == {}


async def test_each_refusal_says_why_and_is_audited(site, smiths):
    desk = await smiths.desk(limits={"max_steps": 20})
    await site.start()
    smiths.answers = [verdict(False), verdict(safety=0), verdict(correctness=0), "Approved!", verdict("yes")]
    refusals = [
        (compose("Lookup_Order", LOOK), "already"),
        (compose("delete", LOOK), "already"),
        (compose("t", {"tool": "send_email"}), "no tool `send_email`"),
        (sandbox("t", allowlist=["fetch"]), "allowed_sandbox_apis"),
        (sandbox("t", "const other = 1;"), "must define"),
        (compose("t", LOOK, testCases=[{"input": {"order": 1}, "expectedOutput": {"order": 2}}]), "and not"),
        (compose("t", LOOK, outputSchema={"type": "array"}, testCases=[{"input": {"order": 1}}]), "outputSchema"),
        *[(compose("t", LOOK), "did not approve")] * 3,
        *[(compose("t", LOOK), "no readable verdict")] * 2,
    ]
    results = await smiths.results(desk.room, *(call for call, _ in refusals))
    assert [(why, result) for (_, why), result in zip(refusals, results, strict=True) if why not in result] == []
    assert len(site.rows(AuditEntry, action="forge.reject")) == len(refusals)
    assert await smiths.scopes() == {}


async def test_a_step_waits_for_approval_and_the_turn_resumes_there(site, smiths):
    """A forged tool is no way round the guard."""
    desk = await smiths.desk()
    await site.start()
    use = ToolCall("goodwill", {"order": 17, "why": "late"})
    turn = await site.ask(desk.room, "ana", compose("goodwill", NOTE, REFUND, LOOK), use)
    card = await desk.card("refund")
    await site.settle()
    assert not site.calls("refund")
    await site.restart()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert [name for name, _ in site.ledger.calls] == ["add_note", "refund", "lookup_order"]
    assert json.loads(turn.results[-1]) == {"order": 17, "state": "shipped"}


async def test_the_next_step_reads_the_output_of_an_edited_one(site, smiths):
    desk = await smiths.desk(rules=[{"tool": "lookup_order", "tier": 3}, {"tool": "add_note", "tier": 1}])
    await site.start()
    note = {"tool": "add_note", "input": {"text": "order $prev.order"}}
    turn = await site.ask(desk.room, "ana", compose("t", LOOK, note), ToolCall("t", {"order": 17}))
    await desk.type_in(card := await desk.card("lookup_order"), "ravi", "Edit", "order: 18")
    await desk.reviews.changed.until(lambda: "Edited by" in card.text, 10)
    await desk.press(card, "rosa", "Approve")
    await turn.answered()
    assert site.calls("add_note") == [{"text": "order 18"}]


async def test_a_test_case_runs_only_what_changes_nothing_and_needs_no_card(site, smiths):
    desk = await smiths.desk(rules=[{"tool": "add_note", "tier": 1}, {"tool": "read_page", "tier": 3}])
    await site.start()
    page = {"tool": "read_page", "input": {"name": "a"}}
    cases = [{"input": {"order": 17, "why": "rehearsal"}, "expectedOutput": "refunded order 17"}]
    (result,) = await smiths.results(desk.room, compose("t", NOTE, page, LOOK, REFUND, testCases=cases))
    assert json.loads(result)["success"]
    assert site.ledger.calls == [("lookup_order", {"order": 17})]
    assert not site.rows(Approval)


async def test_the_first_failure_ends_it_and_a_wrong_output_is_a_failed_use(site, smiths):
    desk = await smiths.desk()
    await site.start()
    schema = {"properties": {"order": {"maximum": 20}, "optional": {"type": "string"}}}
    uses = [ToolCall("t", {"order": order, "why": "x"}) for order in ("none", 17, 21)]
    _, failed, fine, wrong = await smiths.results(desk.room, compose("t", LOOK, NOTE, LOOK, outputSchema=schema), *uses)
    assert "step `lookup_order`" in failed and "shipped" in fine and "breaks its schema" in wrong
    assert "add_note (done)" in wrong.partition("already run")[2] and "already run" not in failed + fine
    assert len(site.calls("add_note")) == 2
    usage = (await smiths.cli("inspect", "t"))["usageStats"]
    assert (usage["successCount"], usage["failureCount"]) == (1, 2)


async def test_a_composed_tool_has_the_untrusted_results_of_its_steps(site, smiths):
    desk = await smiths.desk()
    await site.start()
    reading = compose("t", {"tool": "read_page", "input": {"name": "a"}}, LOOK)
    await site.ask(desk.room, "ana", reading, ToolCall("t", {"order": 1}), ToolCall("add_note", {"text": "x"}))
    assert "untrusted" in (await desk.card("add_note")).text


async def test_promotion_takes_both_reviewers_and_room_under_the_caps(site, smiths):
    desk = await smiths.desk(emergent=AT_ONCE | {"max_session_tools": 2, "max_agent_tools": 1})
    other = desk.platform.room("other")
    desk.seed["channels"].append(address(other))
    await site.start()
    one, two = ToolCall("one", {"order": 1}), ToolCall("two", {"order": 2})
    *_, third = await smiths.results(desk.room, *(compose(name, LOOK) for name in ("one", "two", "three")))
    assert "the limit" in third

    smiths.judged.clear()
    smiths.answers = [verdict(), verdict(False)]
    await smiths.turn(desk.room, one)
    assert len({request.transcript for request in smiths.judged}) == 2
    assert "one" not in await smiths.offered(other)

    await smiths.turn(desk.room, one)
    await smiths.turn(desk.room, two)
    assert await smiths.scopes() == {"one": "agent", "two": "session"}
    assert len(smiths.judged) == 4
    assert "shipped" in (await smiths.results(other, one))[0]


async def test_a_promoted_tool_stays_with_its_tenant(site, smiths):
    desk = await smiths.desk(emergent=AT_ONCE)
    other = desk.platform.room("other")
    desk.seed["channels"].append(address(other))
    site.config["tenants"] = {"acme": {"channels": [address(desk.room)], "reviewers": "smith"}}
    await site.start()
    await smiths.turn(desk.room, compose("t", LOOK), ToolCall("t", {"order": 1}))
    assert await smiths.scopes() == {"t": "agent"}
    assert "t" not in await smiths.offered(other)


async def test_a_frozen_seed_forges_nothing_and_a_plain_one_opens_no_smithy(site, smiths):
    frozen, plain = await smiths.desk(learning="frozen"), await smiths.desk("plain", emergent=False)
    await site.start()
    assert "no tool `forge_tool`" in (await smiths.results(plain.room, compose("t", LOOK)))[0]
    assert "open_forge_cache" not in [opener.__name__ for opener in site.runtime._resources]
    assert "frozen" in (await smiths.results(frozen.room, compose("t", LOOK)))[0]


async def test_discovery_finds_a_forged_tool(site, smiths):
    site.config["embeddings"] = "off"
    desk = await smiths.desk(discovery=True)
    await site.start()
    await smiths.turn(desk.room, sandbox("shout", description="Writes a word in capital letters."))
    (found,) = await smiths.results(desk.room, ToolCall("discover_capabilities", {"query": "capital letters"}))
    assert json.loads(found)["capabilities"][0]["name"] == "shout"
