"""A launched team in a gateway: its calls go to the seed's reviewers, and it survives a restart."""

import json

import pytest

from gateway.storage.db.tables import Approval, CallRow
from gateway.storage.queue import pauses
from tests.fakes import Reply, ToolCall
from tests.harness.script import Hold

LOOKUP = ToolCall("lookup_order", {"order": 17})


def refund(order):
    return ToolCall("refund", {"order": order, "amount": 20})


@pytest.fixture
async def desk(site):
    site.seed("lawyer", instructions="You know the law.", description="Legal advice.", reviewers="shop")
    desk = await site.desk(tools=["lookup_order", "refund"], agencies={"launch": True, "personas": ["lawyer"]})
    await site.start()
    return desk


def launch(site, *plays, tools=("lookup_order", "refund"), **more):
    """Each seat's model plays its own script, which is named in its instructions."""
    scripts = [site.director.script(*steps) for steps in plays]

    def play(request):
        script = next((each for each in scripts if each.tag in request.system), None)
        return site.director.play(script, len(request.tool_results), request) if script else earlier(request)

    earlier, site.model.behaviour = site.model.behaviour, play
    seats = [{"role": f"s{n}", "instructions": s.tag, "tools": tools} for n, s in enumerate(scripts)]
    return ToolCall("launch_agency", {"goal": "Settle it.", "seats": seats, **more}), scripts


async def test_parallel_seats_wait_through_a_restart_and_their_deadline_and_repeat_nothing(site, desk):
    plays = ((LOOKUP, refund(17), "a"), (refund(18), "b"), ("c",))
    call, scripts = launch(site, *plays, strategy="parallel")
    turn = await site.ask(desk.room, "ana", call)
    cards = [await desk.card("refund"), await desk.card("refund")]
    await site.settle()
    await site.restart()
    await site.advance(3600)
    for card in cards:
        await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert json.loads(turn.results[0])["status"] == "completed"
    assert [len(script.requests) for script in scripts] == [3, 2, 1]
    assert len(site.calls("lookup_order")) == 1 and sorted(each["order"] for each in site.calls("refund")) == [17, 18]


async def test_a_crash_repeats_only_the_model_call_that_it_cut(site, desk):
    hold = Hold("b")
    call, (first, second) = launch(site, ("a",), (LOOKUP, hold))
    turn = await site.ask(desk.room, "ana", call)
    await hold.reached()
    await site.crash()
    hold.release()
    await site.start()
    await turn.answered()
    assert (len(first.requests), len(second.requests), len(site.calls("lookup_order"))) == (1, 3, 1)


async def test_a_waiting_team_is_in_flight_until_it_is_stopped(site, desk):
    manager = site.director.script(ToolCall("delegate_to_s0", {"task": "Refund."}))
    call, _ = launch(site, (refund(17),), strategy="hierarchical", goal=manager.tag)
    await site.ask(desk.room, "ana", call)
    await desk.card("refund")
    second = await site.ask(desk.room, "ana", call)
    await second.answered()
    assert "concurrency_exceeded" in second.results[0]
    await desk.room.say(desk.platform.user("ana"), "stop", mention=True)
    await site.until(lambda: not site.rows(CallRow, result=None))
    assert [row.status for row in site.rows(Approval)] == ["cancelled"] and not site.calls("refund")


async def test_another_seed_takes_a_seat_unless_it_is_paused(site, desk):
    seat = site.director.script("It is legal.")
    call = ToolCall("launch_agency", {"goal": seat.tag, "seats": [{"role": "counsel", "personaId": "lawyer"}]})
    turn = await site.ask(desk.room, "ana", call)
    await turn.answered()
    assert "Legal advice." in turn.requests[0].system and "You know the law." in seat.requests[0].system
    await site.runtime.store.write(pauses.pause, "lawyer", "operator")
    turn = await site.ask(desk.room, "ana", call)
    await turn.answered()
    assert "member_unavailable" in turn.results[-1]


async def test_a_nested_launch_that_is_approved_after_the_budget_is_spent_is_refused(site, desk):
    desk.seed["rules"] = [{"tool": "launch_agency", "when": {"goal": {"eq": "Nest."}}, "tier": 3}]
    await site.reload()
    nested = ToolCall("launch_agency", {"goal": "Nest.", "seats": [{"role": "x", "instructions": "Work."}]})
    hold = Hold(Reply("dear", usage=(5000, 0)))
    call, _ = launch(site, (nested,), (hold,), tools=["launch_agency"], strategy="parallel", maxTokens=4000)
    turn = await site.ask(desk.room, "ana", call)
    card = await desk.card("launch_agency")
    hold.release()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert json.loads(turn.results[0])["status"] == "budget_exhausted"
    assert any("parent_launch_closed" in row.result.text for row in site.rows(CallRow))
