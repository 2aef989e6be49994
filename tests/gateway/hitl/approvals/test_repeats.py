"""A card says when its call may be a repeat."""

import pytest

from gateway.hitl.approvals.repeats import RECENT
from tests.fakes import ToolCall
from tests.harness import address

REFUND = ToolCall("refund", {"order": 17, "amount": 5})
RAN = "An identical call already ran"


@pytest.fixture
async def desk(site):
    desk = await site.desk(tools=["refund"])
    desk.seed["channels"].append(address(desk.platform.room("elsewhere")))
    await site.start()
    return desk


async def run_once(site, desk):
    turn = await site.ask(desk.room, "ana", REFUND)
    card = await desk.card("refund")
    assert "identical" not in card.text
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await site.settle()


async def start_afresh(desk):
    await desk.room.say(desk.platform.user("ana"), "new", mention=True)
    return await desk.room.expect("Starting afresh")


@pytest.mark.parametrize(
    ("room", "name", "order", "warns"),
    [
        ("shop", "ben", 17, True),
        ("elsewhere", "ana", 17, True),
        ("shop", "ana", 18, False),
        ("elsewhere", "ben", 17, False),
    ],
)
async def test_a_card_says_that_the_same_call_has_just_run(site, desk, room, name, order, warns):
    await run_once(site, desk)
    await start_afresh(desk)
    await site.ask(desk.platform.room(room), name, ToolCall("refund", {"amount": 5, "order": order}))
    assert (RAN in (await desk.card("refund")).text) == warns


async def test_an_old_call_is_no_repeat(site, desk):
    await run_once(site, desk)
    await site.advance(RECENT + 1)
    await site.ask(desk.room, "ana", REFUND)
    assert "identical" not in (await desk.card("refund")).text


@pytest.mark.parametrize(("button", "runs"), [("Approve", True), ("Deny", False)])
async def test_two_open_cards_follow_each_other(site, desk, button, runs):
    await site.ask(desk.room, "ana", REFUND)
    first = await desk.card("refund")
    await site.ask(desk.platform.room("elsewhere"), "ana", REFUND)
    second = await desk.card("is still open")
    await first.until(lambda card: "is still open" in card.text)
    await desk.press(second, "ravi", button)
    await first.until(lambda card: "(done)" in card.text if runs else "identical" not in card.text)
    await desk.press(first, "ravi", "Approve")
    await site.until(lambda: len(site.calls("refund")) == 1 + runs)


async def test_a_request_from_before_new_says_so_and_is_not_asked_twice(site, desk):
    await site.ask(desk.room, "ana", REFUND)
    card = await desk.card("refund")
    await site.settle()
    assert "Still waiting for approval: refund" in (await start_afresh(desk)).text
    await card.until(lambda card: "still open from before" in card.text)
    again = await site.ask(desk.room, "ana", REFUND)
    await desk.room.expect("asked for again")
    await card.until(lambda card: "asked for again" in card.text)
    await desk.press(card, "ravi", "Approve")
    await again.answered()
    assert len(site.calls("refund")) == 1
