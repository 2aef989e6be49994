"""Each strategy: what it passes on, and what it does about a member who fails."""

import pytest

from gateway.features.teams.plans import Quorum, vendor_of
from seedgate import QuorumError, agency
from tests.gateway.app.sdk.support import Scripted, call
from tests.gateway.features.teams.support import Hang, broken, heard, meeting, member, statuses, verdict

GOAL = "Name the loaf."


async def test_a_chain_passes_on_only_the_last_answer():
    team = {"a": member("rye"), "b": member("spelt"), "c": member("oat")}
    answer = await agency(team).generate(GOAL)
    assert (answer.text, answer.finish_reason, answer.usage.total_tokens) == ("oat", "stop", 330)
    assert GOAL in heard(team["c"]) and "spelt" in heard(team["c"]) and "rye" not in heard(team["c"])
    assert [(call.output, call.usage.total_tokens) for call in answer.agent_calls][1] == ("spelt", 110)


async def test_a_chain_ends_at_a_failure_and_reports_it():
    answer = await agency({"a": member("rye"), "b": member(broken), "c": member()}).generate(GOAL)
    assert answer.finish_reason == "error" and "`b` failed" in answer.text
    assert statuses(answer) == [("a", "ok"), ("b", "error")]


async def test_parallel_members_overlap_and_those_who_answer_are_merged():
    step, merger = meeting(2), Scripted("merged")
    team = {"a": member(step("rye")), "b": member(step("oat")), "c": member(broken)}
    answer = await agency(team, strategy="parallel", model=merger, instructions="Be brief.").generate(GOAL)
    assert answer.text == "merged" and all(word in merger.seen() for word in ("rye", "oat", "Be brief."))
    assert statuses(answer) == [("a", "ok"), ("b", "ok"), ("c", "error")]


async def test_a_debate_shows_all_earlier_arguments_and_goes_on_without_a_failure():
    team, judge = {"a": member("a1", "a2"), "b": member("", "b2")}, Scripted("ruling")
    answer = await agency(team, strategy="debate", max_rounds=2, model=judge).generate(GOAL)
    assert answer.text == "ruling" and [status for _, status in statuses(answer)] == ["ok", "empty", "ok", "ok"]
    assert "a1" in heard(team["b"]) and "a2" in heard(team["b"]) and "b2" in judge.seen()


@pytest.mark.parametrize(
    ("review", "drafts"),
    [
        (verdict(True), 1),
        (f"```json\n{verdict(True)}\n```", 1),
        (verdict(False, "More salt."), 2),
        (f"The draft says {verdict(True)}. More salt.", 2),
        ('{"approved": "true", "feedback": "More salt."}', 2),
    ],
)
async def test_only_a_plain_approval_ends_a_review_loop(review, drafts):
    team = {"writer": member("draft 1", "draft 2"), "editor": member(review, review)}
    answer = await agency(team, strategy="review-loop", max_rounds=2).generate(GOAL)
    assert answer.text == f"draft {drafts}" and ("More salt." in heard(team["writer"])) == (drafts == 2)
    assert answer.approved is (drafts == 1) and ("More salt." in (answer.feedback or "")) == (drafts == 2)


async def test_a_manager_is_told_what_a_failed_member_had_run(shop):
    clerk, manager = (
        member(call("lookup", order=1), broken, tools=[shop.lookup]),
        Scripted(call("delegate_to_clerk", task="Look."), "Sorry."),
    )
    await agency({"clerk": clerk}, strategy="hierarchical", model=manager).generate(GOAL)
    assert "already run, and was not undone: lookup." in manager.results[0]


async def test_a_graph_runs_a_layer_at_once_and_gives_its_last_members_answers():
    step = meeting(2)
    team = {"b": member(step("B"), depends_on="a"), "c": member(step("C"), depends_on=["a"]), "a": member("A!")}
    assert (await agency(team).generate(GOAL)).text == "## b\nB\n\n## c\nC"
    assert "A!" in heard(team["b"])


async def test_a_graph_leaves_out_only_those_who_depend_on_a_failure():
    team = {"a": member(broken), "b": member(depends_on="a"), "c": member(), "d": member(depends_on="c")}
    answer = await agency(team).generate(GOAL)
    assert answer.finish_reason == "error" and statuses(answer) == [("a", "error"), ("c", "ok"), ("d", "ok")]


async def test_a_manager_hears_answers_and_failures():
    manager = Scripted(call("delegate_to_head_baker", task="Bake."), call("delegate_to_b", task="Sell."), "managed")
    team = {"head baker": member("baked"), "b": member(broken)}
    answer = await agency(team, strategy="hierarchical", model=manager).generate(GOAL)
    assert answer.text == "managed" and manager.results[0] == "baked" and "`b` failed" in manager.results[1]
    assert GOAL not in heard(team["head baker"]) and "spawn_specialist" not in manager.offered[0]


async def test_a_manager_spawns_specialists_up_to_a_limit_and_past_a_gate():
    def spawn(role):
        return call("spawn_specialist", role=role, instructions=f"You are the {role}.")

    model, forged = Scripted(spawn("thief"), spawn("miller"), "milled", spawn("cook"), spawn("a"), "managed"), []
    team = agency(
        {"a": member()},
        strategy="hierarchical",
        model=model,
        emergent=True,
        controls={"max_emergent_agents": 1},
        hitl={"handler": lambda request: request.tool != "thief", "approvals": {"before_emergent": True}},
        on={"emergent_forge": lambda event: forged.append(event.agent)},
    )
    answer = await team.generate(GOAL)
    denied, milled, too_many, taken = model.results
    assert "not approved" in denied and milled == "milled" and "most specialists" in too_many and "already" in taken
    assert "You are the miller." in model.seen(2) and statuses(answer) == [("miller", "ok")] and forged == ["miller"]


async def test_a_panel_reports_each_seat_and_hides_their_names_from_its_chair():
    chair = Scripted("merged")
    team = {"claude": member("long enough"), "gpt": member("also long"), "terse": member("no"), "no": member()}
    hitl = {"handler": lambda _: False, "approvals": {"before_agent": ["no"]}}
    panel = agency(team, strategy="panel", chair={"model": chair}, panel={"min_chars": 3, "concurrency": 1}, hitl=hitl)
    answer = await panel.generate(GOAL)
    assert [status for _, status in statuses(answer)] == ["ok", "ok", "empty", "rejected"]
    assert answer.text == "merged" and "also long" in chair.seen() and "claude" not in chair.seen()


async def test_a_panel_with_no_answer_fails_even_if_told_to_proceed():
    team = {"slow": member(Hang())}
    panel = agency(team, strategy="panel", panel={"seat_deadline_ms": 1}, quorum={"on_shortfall": "proceed"})
    with pytest.raises(QuorumError, match="no member gave an answer") as raised:
        await panel.generate(GOAL)
    assert statuses(raised.value) == [("slow", "timeout")]


async def test_a_panel_needs_two_answers_unless_told_otherwise():
    def panel(**options):
        return agency({"a": member("rye"), "b": member(broken)}, strategy="panel", chair=False, **options)

    with pytest.raises(QuorumError, match=r"`min_agents` is 2.*`b` failed"):
        await panel().generate(GOAL)
    assert (await panel(quorum={"on_shortfall": "proceed"}).generate(GOAL)).text == "## a\nrye"


async def test_a_panel_seats_only_so_many_at_once_and_waits_only_so_long_for_its_chair():
    events, bounds = [], {"concurrency": 1, "chair_deadline_ms": 1}
    on = dict.fromkeys(("agent_start", "agent_end"), lambda event: events.append(event.agent))
    team = agency({"a": member(), "b": member()}, strategy="panel", model=Scripted(Hang()), panel=bounds, on=on)
    answer = await team.generate(GOAL)
    assert events == ["a", "a", "b", "b"] and answer.finish_reason == "error" and "deadline" in answer.text


async def test_a_manager_is_given_its_instructions_its_members_descriptions_and_a_cap_on_specialists():
    spawns = [call("spawn_specialist", role=role, instructions="Work.") for role in ("miller", "cook")]
    script, described = Scripted(spawns[0], "milled", spawns[1]), []

    async def model(messages, tools, options):
        described.extend(each["function"]["description"] for each in tools)
        return await script(messages, tools, options)

    options = {"model": model, "instructions": "Be thrifty.", "emergent": {"max_specialists": 1}}
    await agency({"a": member(description="Knows rye.")}, strategy="hierarchical", **options).generate(GOAL)
    assert "Be thrifty." in script.seen(0) and "Knows rye." in described[0] and "most specialists" in script.results[1]


def test_one_model_behind_two_providers_is_one_vendor():
    models = ["anthropic/claude-sonnet-4-6", "openrouter/anthropic/claude-sonnet-4-6"]
    assert Quorum(min_providers=2).objection(models, 1) is None
    assert "min_vendors" in Quorum(min_vendors=2).objection(models, 1)
    assert [*map(vendor_of, ("groq/llama-3.3", "azure/o3", "openrouter/acme/x1"))] == ["meta", "openai", "acme"]
