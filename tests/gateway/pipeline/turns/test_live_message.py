"""The one message that shows a turn's work, and its buttons."""

import pytest

from channels.events import Place
from gateway.app.console import views
from gateway.app.console.access import TOKEN_HOLDER
from gateway.app.console.chat_client import ChatClient
from gateway.pipeline.turns.progress import LIVE_EVERY
from gateway.storage.db.tables import Approval, ConsoleMessage, TurnRow
from tests.fakes import ToolCall
from tests.harness import PLATFORMS, address

SLOW = {"tools": ["lookup_order", "slow_read", "add_note"], "limits": {"tool_timeout": "1h"}}
LOOK, READ = ToolCall("lookup_order", {"order": 1}), ToolCall("slow_read", {"gate": "a"})


def note(text):
    return ToolCall("add_note", {"text": text})


def offers(label):
    return lambda message: [button.label for button in message.buttons] == [label]


async def at_work(site, desk, *then):
    await site.start()
    turn = await site.ask(desk.room, "ana", LOOK, READ, *then)
    await site.ledger.entered["a"].wait()
    await site.clock.sleeping(LIVE_EVERY)
    assert not desk.room.replies
    await site.advance(LIVE_EVERY)
    return turn, await desk.room.expect(offers("Stop"))


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_it_shows_the_steps_and_only_the_requester_can_stop_them(site, platform):
    desk = await site.desk(platform, **SLOW)
    turn, live = await at_work(site, desk, note("never"))
    assert "lookup_order" in live.text and "Running slow_read" in live.text
    await desk.press(live, "ben", "Stop")
    assert not site.rows(TurnRow, stopping=True)
    await desk.press(live, "ana", "Stop")
    await site.until(lambda: site.rows(TurnRow, stopping=True))
    site.ledger.released["a"].set()
    await live.until(lambda message: "Stopped" in message.text and not message.buttons)
    assert not turn.answers and not site.rows(Approval)


async def test_customers_see_no_tools(site):
    desk = await site.desk(**SLOW)
    desk.seed["channels"] = [{"address": address(desk.room), "allow": "everyone"}]
    _, live = await at_work(site, desk, note("a"))
    shown = live.text
    site.ledger.released["a"].set()
    await live.until(lambda message: "needs approval" in message.text)
    shown += live.text
    assert not [name for name in (*SLOW["tools"], "shop") if name in shown]


async def test_approvals_share_one_message_across_a_crash(site):
    desk = await site.desk(tools=["add_note"])
    await site.start()
    turn = await site.ask(desk.room, "ana", note("first"), note("second"))
    card, live = await desk.card("first"), await desk.room.expect(offers("Stop"))
    await site.settle()
    await site.crash()
    await site.start()
    await desk.press(card, "ravi", "Approve")
    await desk.press(await desk.card("second"), "ravi", "Approve")
    answer = await turn.answered()
    await site.settle()
    assert desk.room.replies == [live, answer] and "add_note 2 times" in live.text and not live.buttons


async def test_stop_cancels_the_request_that_the_turn_waits_for(site):
    desk = await site.desk(tools=["add_note"])
    await site.start()
    await site.ask(desk.room, "ana", note("a"))
    card = await desk.card()
    await desk.press(await desk.room.expect(offers("Stop")), "ana", "Stop")
    await card.until(lambda message: "Cancelled by ana" in message.text)


async def test_the_requester_can_continue_once_at_the_step_limit(site):
    desk = await site.desk(tools=["lookup_order"], limits={"max_steps": 2})
    await site.start()
    turn = await site.ask(desk.room, "ana", LOOK, LOOK, LOOK)
    live = await desk.room.expect(offers("Continue"))
    button = live.button("Continue")
    for name in ("ben", "ana", "ana"):
        await desk.press(live, name, button)
    await turn.answered()
    await site.settle()
    assert len(site.calls("lookup_order")) == 3 and not live.buttons
    assert [row.person for row in site.rows(TurnRow)] == [site.rows(TurnRow)[0].person] * 2


async def test_the_console_has_the_same_buttons_and_questions(site):
    site.seed("desk", tools=["ask_user", "lookup_order"], limits={"max_steps": 2})
    await site.start()
    client = ChatClient(site.runtime, Place("desk"))
    turn = site.director.script(ToolCall("ask_user", {"question": "Which?", "options": ["A", "B"]}), LOOK)
    await client.say("1", turn.tag)
    for label in ("B", "Continue"):
        await site.settle()
        cards = [row.content for row in site.rows(ConsoleMessage) if row.content.kind == "card"]
        (button,) = (each for card in cards for each in card.buttons if each.label == label)
        assert not site.runtime.store.read_now(views.inbox, {}, TOKEN_HOLDER, site.runtime.project, 1).pending
        assert await client.press(button.value) is None
    await site.settle()
    assert "They chose: B" in str(turn.requests[-1].messages)
    assert sorted(row.outcome.status for row in site.rows(TurnRow)) == ["answered", "step limit"]
