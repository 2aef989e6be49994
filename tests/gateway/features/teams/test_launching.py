"""`launch_agency` in a program: its bounds, its refusals and its report."""

import json
from pathlib import Path

import pytest

import seeds
from gateway.features.registry import load
from seedgate import ConfigError, gmi
from tests.gateway.app.sdk.support import Scripted, ask, call, gateway_of
from tests.gateway.features.teams.support import Hang, broken, meeting, verdict


def launch(*seats, **more):
    written = [{"role": f"s{n}", "instructions": "Work.", **seat} for n, seat in enumerate(seats)]
    return call("launch_agency", **{"goal": "Bake.", "seats": written, **more})


def seated(key, form="agentKey"):
    return {"instructions": None, form: key}


def costly(step, tokens):
    message = {"content": step} if isinstance(step, str) else step
    return message | {"usage": {"prompt_tokens": tokens, "completion_tokens": 0}}


class Model(Scripted):
    """A step may bring its own usage."""

    async def __call__(self, messages, tools, options):
        own = self.steps[0] if self.steps and isinstance(self.steps[0], dict) else {}
        return await super().__call__(messages, tools, options) | own


async def run(*steps, bounds=None, **options):
    model = Model(*steps)
    await gmi(model=model, agencies={"launch": True, **(bounds or {})}, **options).generate("Go.")
    return model


def report(model, index=0):
    return json.loads(model.results[index])


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (launch(), "invalid_arguments"),
        (launch({}, goal=" "), "invalid_arguments"),
        (launch({}, goal="x" * 8001), "invalid_arguments"),
        (launch({"role": "x" * 53}), "invalid_arguments"),
        (launch({"role": "a"}, {"role": "a"}), "invalid_arguments"),
        (launch({"agentKey": "critic"}), "invalid_arguments"),
        (launch({"dependsOn": ["s0"]}), "invalid_arguments"),
        (launch({}, strategy="round-robin"), "invalid_arguments"),
        (launch({}, maxRounds=4), "invalid_arguments"),
        (launch(*[{}] * 6), "too_many_seats"),
        (launch({"tools": ["refund"]}), "unknown_tool"),
        (launch({"tools": ["memory_read"]}), "tool_not_allowed"),
        (launch({"tools": ["forge_tool"]}), "tool_not_allowed"),
        (launch(seated("desk", "personaId")), "seat_form_unsupported"),
        (launch(seated("poet")), "unknown_member"),
        (launch(seated("critic"), seated("critic")), "duplicate_member"),
    ],
)
async def test_a_launch_is_refused_with_a_code(step, code):
    model = await run(step, bounds={"members": {"critic": "Carp."}}, memory=True, emergent=True)
    assert f"{code}: " in model.results[0] and len(model.requests) == 2


@pytest.mark.parametrize(
    ("bounds", "inner", "code"),
    [
        ({"max_depth": 1}, {}, "depth_exceeded"),
        ({}, {"tools": ["lookup"]}, "unknown_tool"),
        ({}, seated("critic"), "member_unavailable"),
    ],
)
async def test_a_nested_launch_is_bound_by_its_seat(shop, bounds, inner, code):
    outer = launch(seated("critic") | {"tools": ["launch_agency"]})
    model = await run(outer, launch(inner), bounds=bounds | {"members": {"critic": "Carp."}}, tools=shop.tools)
    assert code in model.seen(2)


async def test_a_team_has_only_so_many_launches_in_flight():
    step, nested = meeting(2), launch({"instructions": "Wait."})

    async def model(messages, tools, options):
        last = messages[-1]["content"]
        if "concurrency_exceeded" in last or "Wait." in messages[0]["content"]:
            return {"content": await step("met")()}
        if last == "Go.":
            return launch(*[{"tools": ["launch_agency"]}] * 2, strategy="parallel")
        return nested if tools and last == "Bake." else {"content": last}

    answer = await gmi(model=model, agencies={"launch": True}).generate("Go.")
    assert [seat["status"] for seat in json.loads(answer.text)["seats"]] == ["completed"] * 2


async def test_the_report_covers_each_seat_and_cuts_a_long_answer():
    done = report(await run(launch({}, {}, strategy="parallel"), "a" * 2000, "a" * 2000, "m" * 17_000))
    assert (done["status"], len(done["text"]), done["truncated"]) == ("completed", 16_000, True)
    assert (done["usage"]["totalTokens"], done["coordinatorUsage"]["totalTokens"]) == (330, 110)
    assert [(seat["form"], seat["calls"], len(seat["summary"])) for seat in done["seats"]] == [
        ("instructions", 1, 1000)
    ] * 2


async def test_a_failure_is_reported_without_its_details():
    failed = report(await run(launch({}, {}, {}), "rye", broken))
    assert (failed["status"], failed["text"]) == ("failed", "rye") and "is down" not in json.dumps(failed)
    assert [seat["status"] for seat in failed["seats"]] == ["completed", "failed", "not_run"]


async def test_a_failed_team_says_which_calls_had_run(shop):
    failed = report(await run(launch({"tools": ["lookup"]}), call("lookup", order=1), broken, tools=[shop.lookup]))
    assert "lookup (done)" in failed["alreadyRan"] and "lookup (done)" in failed["seats"][0]["summary"]


@pytest.mark.parametrize("approved", [True, False])
async def test_a_review_loop_says_whether_its_draft_was_approved(approved):
    loop = launch({}, {}, strategy="review-loop", maxRounds=1)
    ended = report(await run(loop, "draft", verdict(approved, "More salt.")))
    assert (ended["text"], ended["approved"]) == ("draft", approved)
    assert ("did not approve this draft: More salt." in ended.get("reason", "")) != approved


async def test_snake_case_is_read_too():
    steps = (launch({}, {}, strategy="review_loop", max_rounds=1), "draft", verdict(False))
    assert report(await run(*steps))["text"] == "draft"


async def test_a_seat_can_call_only_the_tools_that_it_was_given(shop):
    steps = (launch({"tools": ["lookup"]}), call("note", text="x"), call("lookup", order=1), "ok")
    model = await run(*steps, tools=shop.tools, security="dangerous")
    assert shop.ran == [("lookup", 1)] and model.offered[1] == ["lookup"]


async def test_what_a_seat_read_stays_untrusted_in_later_seats_and_the_parent(shop):
    seats = ({"tools": ["browse"]}, {"tools": ["note"]})
    steps = (launch(*seats), call("browse"), "read", call("note", text="a"), "tried", call("note", text="b"))
    model = await run(*steps, tools=shop.tools, security="permissive")
    assert not shop.ran and report(model)["provenance"]["untrusted"]


async def test_a_goal_written_under_untrusted_content_is_untrusted_for_the_seats(shop):
    steps = (call("browse"), launch({"tools": ["note"]}), call("note", text="a"), "tried")
    model = await run(*steps, tools=shop.tools, security="permissive")
    assert not shop.ran and report(model, 1)["status"] == "completed"


async def test_a_managers_seat_waits_for_hitl_and_nothing_is_asked_twice(shop):
    steps = (call("delegate_to_s0", task="Refund."), call("refund", order=1, amount=5), "refunded", "managed")
    start = launch({"tools": ["refund"]}, strategy="hierarchical")
    model = await run(start, *steps, tools=shop.tools, hitl=lambda _: True)
    assert report(model)["text"] == "managed" and len(shop.ran) == 1 and len(model.requests) == 6


async def test_a_managers_calls_and_a_seats_stray_one_are_in_the_audit_chain(shop):
    model = Scripted(launch({}, strategy="hierarchical"), call("delegate_to_s0", task="Go."), call("lookup", order=1))
    answer = await ask("gmi", model, tools=shop.tools, agencies=True, provenance=True)
    entries = [(each["action"], each["details"].get("tool")) for each in answer.provenance]
    start = entries.index(("verdict", "delegate_to_s0"))
    assert entries[start + 1 : start + 4] == [
        ("call.started", "delegate_to_s0"),
        ("call.invalid", None),
        ("call.ended", "delegate_to_s0"),
    ]


async def test_a_rule_reaches_a_managers_calls():
    steps = (launch({}, strategy="hierarchical"), *(call("delegate_to_s0", task=task) for task in ("No.", "Yes.")))
    model = await run(*steps, rules=[{"tool": "*", "tier": 3}], hitl=lambda asked: asked.arguments.get("task") != "No.")
    assert "denied" in model.seen(2) and report(model)["seats"][0]["calls"] == 1


async def test_launches_share_one_turns_budget(shop):
    steps = (launch({"tools": ["lookup"]}, {}), costly(call("lookup", order=1), 1500), launch({}))
    model = await run(*steps, bounds={"max_launch_tokens": 2000}, tools=shop.tools)
    assert report(model)["status"] == "budget_exhausted" and not shop.ran
    assert [seat["status"] for seat in report(model)["seats"]] == ["cut", "not_run"]
    assert "budget_unavailable" in model.results[1]


async def test_a_launch_keeps_to_the_dollars_that_it_asked_for():
    priced = {"model": {"name": "openai/x", "price": {"input": 10_000, "output": 0}}}
    async with gateway_of(model := Scripted(launch({}, {}, budgetUsd=0.5)), priced, {"agencies": True}) as gw:
        await gw.process("desk", "Go.")
    assert (report(model)["status"], report(model)["seats"][1]["status"]) == ("budget_exhausted", "not_run")


async def test_a_nested_launch_spends_its_outer_ones_budget():
    model = await run(launch({"tools": ["launch_agency"]}, maxTokens=3000), launch({}), costly("dear", 4000))
    assert (report(model)["status"], report(model)["usage"]["totalTokens"]) == ("budget_exhausted", 4110)


async def test_a_launch_takes_its_share_of_what_controls_leave():
    model = await run(launch({}, {}), costly("dear", 2000), controls={"max_total_tokens": 4000})
    assert report(model)["status"] == "budget_exhausted"


async def test_the_deadline_is_cut_to_its_bound_and_ends_a_model_call():
    hang = Hang()
    model = await run(launch({}, deadlineMs=10**9), hang, bounds={"max_deadline_ms": 1000})
    assert report(model)["status"] == "timed_out" and hang.cancelled


async def test_a_member_brings_its_persona_and_none_of_its_tools(shop):
    model = Scripted(launch(seated("critic") | {"brief": "Judge the crust."}))
    critic = gmi(name="Cato", instructions="Carp.", model=model, tools=shop.tools)
    await gmi(model=model, agencies={"launch": True, "members": {"critic": critic}}).generate("Go.")
    assert "agentKey: critic" in model.seen(0) and model.offered[1] == []
    assert all(word in model.seen(1) for word in ("Cato", "Carp.", "Judge the crust."))


@pytest.mark.parametrize(
    "bounds",
    [
        {"max_depth": 5},
        {"max_concurrent": 0},
        {"budget_share": 0},
        {"max_launch_tokens": 1999},
        {"default_deadline_ms": 600_001},
        {"personas": ["nobody"]},
        {"hitl": True},
    ],
    ids=lambda bounds: next(iter(bounds)),
)
def test_a_bound_is_checked_even_with_launch_off(bounds):
    with pytest.raises(ConfigError, match=next(iter(bounds))):
        gmi(model=Scripted(), agencies=bounds)


async def test_the_bundled_seed_launches_the_team_that_it_describes():
    seed = load(Path(seeds.__file__).parent / "starter" / "gateway.yaml").seeds["council"].settings
    seats = json.loads(seed.instructions[seed.instructions.index("[") : seed.instructions.index("]") + 1])
    model = Scripted(call("launch_agency", goal="Should we?", strategy="parallel", seats=seats))
    await gmi(model=model, agencies=seed.agencies).generate("Should we?")
    assert report(model)["status"] == "completed"
