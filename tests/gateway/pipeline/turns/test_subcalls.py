"""A call that is made of others: each of them passes the guard, and none is repeated."""

import pytest

from gateway.storage.db.tables import Approval, CallRow
from tests.fakes import ToolCall

LOOKUP = ["lookup_order", {"order": 17}]
REFUND = ["refund", {"order": 17, "amount": 20}]


def chain(*steps):
    return ToolCall("chain", {"steps": steps})


@pytest.fixture
async def desk(site):
    site.config["tools"]["modules"].append("tests.gateway.pipeline.turns.nested_tools")
    desk = await site.desk(tools=["chain", "lookup_order", "refund", "read_page", "add_note"])
    desk.seed["rules"] = [{"tool": "add_note", "tier": 1}]
    await site.start()
    return desk


async def test_a_step_two_levels_down_pauses_the_turn_and_resumes_after_a_restart(site, desk):
    turn = await site.ask(desk.room, "ana", chain(LOOKUP, ["chain", {"steps": [LOOKUP, REFUND]}]))
    card = await desk.card("refund")
    await site.settle()
    await site.restart()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert (len(site.calls("lookup_order")), len(site.calls("refund"))) == (2, 1)
    assert turn.results[0].count("run 2") == 2


async def test_what_one_step_read_is_untrusted_for_the_next_step(site, desk):
    await site.ask(desk.room, "ana", chain(["read_page", {"name": "a"}], ["add_note", {"text": "b"}]))
    assert "untrusted" in (await desk.card("add_note")).text
    assert not site.calls("add_note")


async def test_what_a_step_read_is_untrusted_for_the_rest_of_the_turn(site, desk):
    await site.ask(desk.room, "ana", chain(["read_page", {"name": "a"}]), ToolCall("add_note", {"text": "b"}))
    assert "untrusted" in (await desk.card("add_note")).text


async def test_a_step_cannot_use_a_tool_that_the_seed_lacks(site, desk):
    turn = await site.ask(desk.room, "ana", chain(["delete", {"name": "a"}]))
    await turn.answered()
    assert "there is no tool `delete`" in turn.results[0] and not site.calls("delete")


async def test_stopping_closes_the_steps_and_asks_about_no_unknown_outcome(site, desk):
    await site.ask(desk.room, "ana", chain(LOOKUP, REFUND))
    await desk.card("refund")
    await site.settle()
    await desk.room.say(desk.platform.user("ana"), "stop", mention=True)
    await site.until(lambda: not site.rows(CallRow, result=None))
    assert [(row.kind, row.status) for row in site.rows(Approval)] == [("call", "cancelled")]
