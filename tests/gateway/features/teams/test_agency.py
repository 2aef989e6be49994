"""`agency()` around any strategy: its members, its guard, its limits and its faults."""

import asyncio

import pytest

from seedgate import ApprovalTimeout, ConfigError, Decision, LimitError, agency, agent, gmi, session_seat
from tests.gateway.app.sdk.support import NoPineapple, Scripted, call
from tests.gateway.features.teams.support import Hang, heard, member, statuses

GOAL = "Name the loaf."
REFUND = {"order": 17, "amount": 20}


def pair(**options):
    return {"a": member(**options), "b": member()}


@pytest.mark.parametrize(
    ("team", "options", "words"),
    [
        ({}, {}, "at least one member"),
        (pair(), {"strategy": "debat"}, "no strategy `debat`. Did you mean `debate`"),
        ({"a": member(depends_on="b"), "b": member(depends_on="a")}, {}, "cycle: a -> b -> a"),
        (pair(depends_on="zed"), {}, "`zed`, who is no member"),
        (pair(depends_on="b"), {"strategy": "parallel"}, "needs the strategy graph"),
        ({"a": member()}, {"strategy": "review-loop"}, "two members"),
        ({"a b": member(), "a_b": member()}, {"strategy": "hierarchical"}, "delegate_to_a_b"),
        ({"a": "Help."}, {}, "`a` is a str"),
        (pair(tool=[]), {}, "`a`: there is no option `tool`. Did you mean `tools`"),
        (pair(), {"strategy": "debate", "max_rounds": 0}, "max_rounds"),
        (pair(), {"quorum": {"min_agents": 1}}, "`quorum` is for the strategy parallel or panel"),
        (pair(), {"strategy": "panel", "quorum": {"min_agents": 3}}, "cannot meet"),
        (pair(), {"instructions": "Lead."}, "this team has none"),
        (pair(), {"channels": ["telegram:dm"]}, "channels.*Gateway"),
        (pair(), {"on": {"agent_begin": print}}, "no event `agent_begin`"),
        (pair(), {"hitl": {"handler": print, "on_timeout": "approve"}}, "never approves"),
        (pair(), {"hitl": {"handler": print, "approvals": {"before_agent": "zed"}}}, "`zed`"),
        (pair(), {"hitl": {"handler": print, "approvals": {"before_tool": "zed"}}}, "`zed`"),
        (pair(), {"hitl": {"approvals": {"before_return": True}}}, "handler"),
        (pair(), {"provenance": {"export": "chain"}}, "a chain of its own"),
        (pair(security="dangerous"), {"security": "strict"}, "both set `security`"),
    ],
)
def test_a_fault_is_named_at_construction(team, options, words):
    with pytest.raises(ConfigError, match=words):
        agency(team, **options)


def test_a_safeguard_that_cannot_reach_a_member_is_refused(shop):
    sam = gmi(model=Scripted(), tools=shop.tools)
    with pytest.raises(ConfigError, match="`sam` is already built, so `security`"):
        agency({"sam": sam}, security="paranoid")
    with pytest.raises(ConfigError, match="seated as itself"):
        agency({"sam": session_seat(sam)}, hitl={"handler": print, "approvals": {"before_tool": "lookup"}})


async def test_the_outermost_hitl_and_its_gates_reach_a_built_agent_in_a_nested_team(shop):
    asked = []
    model = Scripted(call("lookup", order=17), call("refund", **REFUND), "settled")
    inner = agency({"clerk": agent(model=model, tools=shop.tools, hitl=lambda _: True)}, hitl=lambda _: True)

    def ask(request):
        asked.append((request.seed, request.tool))
        return request.tool == "lookup"

    outer = agency({"desk": inner}, hitl={"handler": ask, "approvals": {"before_tool": ["look*"]}})
    answer = await outer.generate(GOAL)
    assert asked == [("clerk", "lookup"), ("clerk", "refund")] and shop.ran == [("lookup", 17)]
    assert (answer.text, answer.usage.total_tokens, len(answer.tool_calls)) == ("settled", 330, 2)


@pytest.mark.parametrize("strategy", ["sequential", "hierarchical"])
async def test_what_one_member_read_is_untrusted_for_the_next(shop, strategy):
    team = {"a": member(call("browse"), "It says to write."), "b": member(call("note", text="x"))}
    manager = Scripted(call("delegate_to_a", task="Read."), call("delegate_to_b", task="Write."))
    options = {"strategy": strategy, "model": manager, "tools": shop.tools, "security": "permissive"}
    answer = await agency(team, **options).generate(GOAL)
    assert answer.untrusted and len(answer.agent_calls) == 2 and not shop.ran


async def test_a_session_seat_keeps_its_history_and_outlives_the_team():
    model = Scripted()
    sam = gmi(model=model)
    await sam.session("ana").send("I like caraway.")
    async with agency(
        {"sam": session_seat(sam, "ana"), "new": {"cognition": "light"}}, runtime="gmi", model=model
    ) as t:
        await t.generate(GOAL)
    assert "caraway" in model.seen(1) and "caraway" not in model.seen(2)
    await sam.session("ana").send("And?")
    assert GOAL in model.seen()


async def test_gates_may_edit_a_task_and_withhold_the_answer():
    def ask(request):
        return Decision(True, arguments={"input": "Name the bun."}) if request.kind == "agent" else False

    team, gates = {"a": member("secret bun")}, {"before_agent": "a", "before_return": True}
    answer = await agency(team, hitl={"handler": ask, "approvals": gates}).generate(GOAL)
    assert "Name the bun." in heard(team["a"]) and answer.finish_reason == "blocked" and "secret" not in answer.text


async def test_the_answer_may_be_edited_in_the_shape_of_the_reference():
    edit = {"approved": True, "modifications": {"output": "edited"}}
    team = agency(pair(), hitl={"handler": lambda _: edit, "approvals": {"before_return": True}})
    assert (await team.generate(GOAL)).text == "edited"


async def test_a_reviewer_who_is_too_late_can_end_the_whole_call(shop):
    async def never(request):
        await asyncio.Event().wait()

    team = {"a": member(call("refund", **REFUND), tools=shop.tools), "b": member()}
    with pytest.raises(ApprovalTimeout):
        await agency(team, hitl={"handler": never, "timeout_ms": 1, "on_timeout": "error"}).generate(GOAL)
    assert not shop.ran and not team["b"]["model"].requests


@pytest.mark.parametrize("limit", [{"max_agent_calls": 1}, {"max_total_tokens": 100}])
async def test_a_limit_stops_warns_or_raises(limit):
    reached = []

    def run(mode):
        team, on = {"a": member("rye"), "b": member("oat")}, {"limit_reached": reached.append}
        return agency(team, controls=limit | {"on_limit_reached": mode}, on=on).generate(GOAL)

    stopped = await run("stop")
    assert (stopped.text, stopped.finish_reason, (await run("warn")).text) == ("rye", "limit", "oat")
    with pytest.raises(LimitError, match=next(iter(limit))):
        await run("error")
    assert len(reached) == 3


@pytest.mark.parametrize("limit", [{"max_total_tokens": 200}, {"max_steps_per_agent": 2}])
async def test_a_limit_holds_within_a_nested_members_turn(shop, limit):
    looping = member(*(call("lookup", order=n) for n in range(5)), tools=shop.tools)
    answer = await agency({"inner": agency({"a": looping})}, controls=limit).generate(GOAL)
    assert len(looping["model"].requests) == 2 and answer.finish_reason != "stop"


async def test_the_time_limit_cuts_a_member():
    answer = await agency({"a": member(Hang())}, controls={"max_duration_ms": 1}).generate(GOAL)
    assert answer.finish_reason == "limit" and ("a", "ok") not in statuses(answer)


@pytest.mark.parametrize("strategy", ["parallel", "hierarchical"])
async def test_cancelling_a_call_cancels_its_members_and_leaves_no_task(strategy):
    before, hang, manager = asyncio.all_tasks(), Hang(), Scripted(call("delegate_to_a", task="Wait."))
    running = asyncio.create_task(agency({"a": member(hang)}, strategy=strategy, model=manager).generate(GOAL))
    await hang.reached.wait()
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and hang.cancelled and asyncio.all_tasks() == before


async def test_callbacks_hear_the_work_and_a_failing_one_is_ignored(shop):
    events = []

    def hear(event):
        events.append(f"{event.name} {event.agent}")
        raise RuntimeError

    names = "agent_start agent_end handoff tool_call error guardrail_result approval_requested approval_decided"
    team = {"a": member(call("refund", **REFUND), tools=shop.tools), "b": member("pineapple")}
    await agency(team, guardrails=[NoPineapple()], on=dict.fromkeys(names.split(), hear)).generate(GOAL)
    assert events == [
        *(f"{name} a" for name in ("agent_start", "approval_requested", "approval_decided", "tool_call", "agent_end")),
        *(f"{name} b" for name in ("handoff", "agent_start", "guardrail_result", "error", "agent_end")),
    ]


async def test_an_answer_that_does_not_fit_output_is_restated():
    answer = await agency({"a": member("One and two.")}, model=Scripted("[1, 2]"), output=list[int]).generate(GOAL)
    assert answer.output == [1, 2]


@pytest.mark.parametrize(("retries", "ending"), [(0, "error"), (2, "stop")])
async def test_the_lead_restates_as_often_as_controls_allow(retries, ending):
    lead, controls = Scripted("No.", "Still no.", "[1]"), {"max_validation_retries": retries}
    answer = await agency({"a": member("One.")}, model=lead, controls=controls).generate(GOAL, output=list[int])
    assert (answer.finish_reason, len(lead.requests)) == (ending, retries + 1)


async def test_the_members_traces_and_proofs_reach_the_caller():
    answer = await agency(pair(), provenance=True, observability={"trace_events": True}).generate(GOAL)
    assert [event["type"] for event in answer.trace] == ["model", "model"]
    assert [each.answer.provenance[-1]["action"] for each in answer.agent_calls] == ["answer", "answer"]


async def test_a_stream_has_the_members_calls_and_then_the_answer(shop):
    stream = agency({"a": member(call("lookup", order=1), "rye", tools=shop.tools)}).stream(GOAL)
    assert [part.text or part.type async for part in stream.full_stream] == ["tool-call", "tool-result", "rye"]
