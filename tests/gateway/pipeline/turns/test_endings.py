"""A turn that ends with no proper answer says what ran, and stopping takes back no more than it should."""

import pytest

from gateway.pipeline.inbound.stopping import stop_running_turn
from gateway.storage.db.tables import Approval, Status, TurnRow, TurnStatus
from tests.fakes import ToolCall
from tests.harness import Hold

NOTE = ToolCall("add_note", {"text": "hello"})
REFUND = ToolCall("refund", {"order": 17, "amount": 5})
RAN = "What had already run, and was not undone: "


@pytest.fixture
async def desk(site):
    site.config["tools"]["modules"].append("tests.gateway.pipeline.turns.nested_tools")
    return await site.desk(tools=["add_note", "refund", "chain"], rules=[{"tool": "add_note", "tier": 1}])


async def say(desk, words):
    await desk.room.say(desk.platform.user("ana"), words, mention=True)


async def remembered(site, turn):
    """The tools whose calls the next turn's model is shown."""
    messages = (await site.flush(turn)).requests[0].messages
    return [call["function"]["name"] for message in messages for call in message.get("tool_calls") or ()]


async def test_a_model_failure_after_an_approved_call_names_it_and_invites_no_repeat(site, desk):
    await site.start()
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card("refund")
    site.model.fail(20, 400)
    await desk.press(card, "ravi", "Approve")
    notice = await desk.room.expect(f"{RAN}refund (done).")
    assert "try again" not in notice.text and "server had an error" not in notice.text
    site.model.clear_faults()
    assert await remembered(site, turn) == ["refund"]


async def test_advice_to_try_again_is_given_only_if_nothing_ran(site, desk):
    await site.start()
    await site.ask(desk.room, "ana", " ")
    await desk.room.expect("empty answer. Please try again.")
    await site.ask(desk.room, "ana", NOTE, " ")
    assert "try again" not in (await desk.room.expect(f"empty answer. {RAN}add_note (done).")).text


async def test_the_step_limit_names_nested_calls_too(site, desk):
    desk.seed["limits"] = {"max_steps": 1}
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("chain", {"steps": [["add_note", NOTE.arguments]] * 2}))
    notice = await desk.room.expect("I stopped after")
    assert "add_note (done) 2 times" in notice.text and "smaller" not in notice.text


async def test_an_internal_error_tells_the_asker_and_the_team_what_ran(site, desk, monkeypatch):
    monkeypatch.setattr("gateway.pipeline.turns.answers.sign_output", None)
    await site.start()
    turn = await site.ask(desk.room, "ana", NOTE)
    await desk.room.expect(f"The team has been told. {RAN}add_note (done).")
    await desk.reviews.expect(f"{RAN}add_note (done).")
    monkeypatch.undo()
    assert await remembered(site, turn) == ["add_note"]


async def test_stop_names_what_it_cancelled_and_what_ran_and_leaves_an_approved_call_alone(site, desk):
    await site.start()
    approved = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card("17")
    await site.follow(approved, "ana", ToolCall("refund", {"order": 18, "amount": 5}))
    await desk.card("18")
    hold = Hold("Never said.")
    await site.follow(approved, "ana", NOTE, hold)
    await hold.reached()
    await desk.press(card, "ravi", "Approve")
    await site.until(lambda: site.rows(Approval, status=Status.APPROVED))

    await say(desk, "stop")
    told = (await desk.room.expect("Already approved, so it goes ahead: refund.")).text
    (cancelled,) = site.rows(Approval, status=Status.CANCELLED)
    assert f"did not run: refund (request {cancelled.id})" in told and f"{RAN}add_note (done)." in told
    await approved.answered()
    hold.release()
    assert site.calls("refund") == [REFUND.arguments]


async def test_the_stop_button_ends_only_the_running_turn(site, desk):
    await site.start()
    first = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card("refund")
    hold = Hold("Never said.")
    await site.follow(first, "ana", NOTE, hold)
    await hold.reached()
    queued = await site.follow(first, "ana")
    (row,) = await site.until(lambda: site.rows(TurnRow, status=TurnStatus.QUEUED))

    await site.runtime.store.write(stop_running_turn, site.runtime.project, row.conversation, row.turn.requester)
    await desk.room.expect(f"Stopped. {RAN}add_note (done).")
    await queued.answered()
    hold.release()
    await desk.press(card, "ravi", "Approve")
    await first.answered()
    assert site.calls("refund") == [REFUND.arguments]
