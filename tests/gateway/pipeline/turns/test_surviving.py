"""Crashes, shutdowns and outages."""

import asyncio

import pytest

from channels.events import Place, Renumbered
from channels.failures import Moved
from gateway.core.errors import ActionError
from gateway.pipeline.turns.worker import SET_ASIDE_AFTER
from gateway.storage import project_data
from gateway.storage.db.tables import OutboundMessage
from tests.fakes import ToolCall
from tests.harness import PLATFORMS, Hold, address

on_every_platform = pytest.mark.parametrize("platform", PLATFORMS)
WRITES = {"tools": ["slow_*", "add_note"], "rules": [{"tool": "*", "tier": 1}]}
SLOW_WRITE = ToolCall("slow_write", {"gate": "a"})


async def test_a_model_call_that_was_cut_off_is_made_again_and_an_earlier_tool_is_not(site):
    desk = await site.desk(**WRITES)
    await site.start()
    hold = Hold()
    turn = await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "once"}), hold)
    await hold.reached()
    await site.crash()
    hold.release()
    await site.start()
    await turn.answered()
    assert site.calls("add_note") == [{"text": "once"}]
    assert turn.results == ["noted"]


async def test_a_read_that_was_cut_off_runs_again_with_the_same_call_id(site):
    desk = await site.desk(**WRITES)
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("slow_read", {"gate": "a"}))
    await site.ledger.entered["a"].wait()
    await site.crash()
    site.ledger.released["a"].set()
    await site.start()
    await turn.answered()
    first, second = site.ledger.contexts
    assert first.call_id == second.call_id


@pytest.mark.parametrize("settled_by", ["button", "command"])
async def test_a_write_that_was_cut_off_is_never_repeated_and_needs_approval_until_it_is_settled(site, settled_by):
    desk = await site.desk(**WRITES)
    await site.start()
    turn = await site.ask(desk.room, "ana", SLOW_WRITE)
    await site.ledger.entered["a"].wait()
    await site.crash()
    site.ledger.released["a"].set()
    await site.start()
    await turn.answered()
    assert turn.results[0].startswith("Outcome unknown")
    question = await desk.card("Did slow_write run?")
    (listed,) = site.cli("approvals", "list")
    await site.follow(turn, "ana", SLOW_WRITE)
    assert "unknown outcome" in (await desk.card("asks to run")).text
    assert len(site.calls("slow_write")) == 1

    if settled_by == "button":
        await desk.press(question, "ravi", "It did not run")
    else:
        site.cli("approvals", "resolve", listed["id"], "ran")
    await (await site.follow(turn, "ana", ToolCall("slow_write", {"gate": "a"}))).answered()
    assert len(site.calls("slow_write")) == 2


async def test_a_write_that_times_out_has_an_unknown_outcome_on_its_card(site):
    desk = await site.desk(tools=["slow_write"], limits={"tool_timeout": "0.01s"})
    await site.start()
    turn = await site.ask(desk.room, "ana", SLOW_WRITE)
    card = await desk.card()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await card.until(lambda message: "Outcome unknown" in message.text)
    await desk.card("Did slow_write run?")


async def test_a_turn_that_keeps_killing_the_process_is_set_aside_and_reported(site):
    desk = await site.desk(**WRITES)
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("slow_read", {"gate": "a"}))
    for _ in range(SET_ASIDE_AFTER):
        await site.ledger.entered["a"].wait()
        await site.crash()
        site.ledger.entered["a"].clear()
        await site.start()
    await desk.room.expect("had to give up")
    await desk.reviews.expect("was set aside")
    await site.flush(turn)
    assert len(site.calls("slow_read")) == SET_ASIDE_AFTER


async def test_stopping_lets_a_tool_finish_and_hands_the_turn_to_the_next_start(site):
    desk = await site.desk(**WRITES)
    await site.start()
    turn = await site.ask(desk.room, "ana", SLOW_WRITE)
    await site.ledger.entered["a"].wait()
    worker, stopping = site.service.worker, asyncio.create_task(site.stop())
    await site.until(lambda: worker.closing)
    site.ledger.released["a"].set()
    await stopping
    assert len(turn.requests) == 1
    await site.start()
    await turn.answered()
    assert turn.results == ["write finished"]


async def test_a_second_run_on_the_same_data_is_refused(site):
    await site.desk()
    await site.start()
    with pytest.raises(ActionError, match="Another `seedgate run`"), project_data.sole_run(site.runtime.project):
        pass


@on_every_platform
async def test_what_was_said_during_an_outage_is_answered_in_order_and_once(site, platform):
    desk = await site.desk(platform)
    await site.start()
    before = await site.ask(desk.room, "ana", thread=await desk.room.open_thread(desk.platform.user("ana")))
    await site.flush(before)
    await site.crash()
    missed = [await site.follow(before, "ana"), await site.follow(before, "ben"), await site.ask(desk.room, "cleo")]
    await site.start()
    first, second, _ = [await turn.answered() for turn in missed]
    await site.flush(before)
    assert first.at < second.at
    assert [len(turn.requests) for turn in (before, *missed)] == [1, 1, 1, 1]


async def test_nothing_from_before_the_first_connection_is_answered(site):
    desk = await site.desk("discord")
    old = await site.ask(desk.room, "ana")
    site.clock.advance(60)
    await site.start()
    await site.flush(old)
    await site.restart()
    await site.flush(old)
    assert not old.requests


async def test_a_wrong_token_stops_that_account_and_the_others_keep_serving(site):
    desk = await site.desk("discord")
    telegram = await site.connect("telegram")
    site.config["accounts"]["telegram"]["token"] = "4242:FAKE-TOKEN-that-is-wrong"
    await site.start(connected=["discord"])
    report = await desk.reviews.expect("The account `telegram` is stopped")
    assert "token" in report.text
    assert "FAKE-TOKEN" not in report.text
    await (await site.ask(desk.room, "ana")).answered()
    await site.service.supervisor.keep()
    assert {account["name"]: account["state"] for account in site.cli("status")["accounts"]} == {
        "discord": "connected",
        "telegram": "stopped",
    }
    assert not await site.service.is_ready()
    telegram.violations.clear()


async def test_a_silent_stall_is_logged_shows_as_unready_and_ends_with_the_waiting_message(site, monkeypatch, caplog):
    desk = await site.desk("telegram")
    await site.start()
    connection = site.service.supervisor.connections["telegram"]
    with monkeypatch.context() as patch:
        patch.setattr(site.runtime.adapters["telegram"].timeouts, "telegram_stall", 0.2)
        before = await site.ask(desk.room, "ana")
        # The next poll has the short limit. On a busy machine, that may run out before the poll has even arrived.
        await site.until(lambda: before.message.acked_in is not None or connection.state == "down")
        desk.platform.stall()
        await site.until(lambda: connection.state == "down")
    turn = await site.ask(desk.room, "ana")
    assert not await site.service.is_ready()
    assert "telegram is down" in caplog.text

    await before.answered()
    await site.advance(1)
    await turn.answered()
    await site.until(lambda: connection.state == "connected")
    assert await site.service.is_ready()


async def test_a_rate_limit_between_parts_is_waited_out_repeats_none_and_holds_up_no_other_chat(site):
    desk = await site.desk("telegram", stream=False)
    other = desk.platform.room("other")
    desk.seed["channels"].append(address(other))
    await site.start()
    adapter, send = site.runtime.adapters["telegram"], site.runtime.adapters["telegram"].send

    async def limited_after_the_first(*arguments):
        adapter.send = send
        sent = await send(*arguments)
        desk.platform.rate_limit(1, retry_after=30)
        return sent

    adapter.send = limited_after_the_first
    parts = [letter * 4000 for letter in "abc"]
    await site.ask(desk.room, "ana", "\n\n".join(parts))
    await site.clock.sleeping(30)
    await (await site.ask(other, "ben")).answered()
    await site.advance(29)
    assert len(desk.room.replies) == 1

    desk.platform.clear_faults()
    await site.advance(1)
    await desk.room.expect(parts[2])
    assert [message.text for message in desk.room.replies] == parts


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_a_send_whose_answer_was_lost_is_not_doubled_even_across_a_crash(site, platform):
    desk = await site.desk(platform)
    await site.start()
    desk.platform.swallow_reply(1)
    turn = await site.ask(desk.room, "ana")
    await site.until(lambda: site.rows(OutboundMessage, failures=1))
    await site.crash()
    await site.start()
    await site.flush(turn)
    assert len(turn.answers) == 1


async def test_a_burst_is_paced_under_the_platforms_limit(site):
    desk, site.paced = await site.desk("discord", stream=False), True
    await site.start()
    await site.ask(desk.room, "ana", "\n\n".join(letter * 1900 for letter in "abcdefg"))
    await site.clock.sleeping(5.25)
    assert len(desk.room.replies) == 5
    await site.advance(5.3)
    await desk.room.expect("g" * 1900)


async def test_a_reply_that_cannot_be_delivered_is_reported_skipped_and_can_be_retried(site):
    desk = await site.desk("telegram")
    site.config["alerts"] = address(alerts := desk.platform.room("ops"))
    await site.start()
    desk.platform.fail(1, 403)
    lost = await site.ask(desk.room, "ana")
    await alerts.expect("could not be delivered")
    await site.flush(lost)
    assert not lost.answers

    (failed,) = site.cli("outbox", "list")
    assert (failed["status"], failed["to"]) == ("failed", address(desk.room))
    assert site.cli("status")["queues"]["posts_failed"] == 1
    assert site.cli("outbox", "retry", str(failed["id"])) == [failed["id"]]
    await site.settle()
    assert len(lost.answers) == 1


async def test_a_card_that_someone_deleted_is_posted_again_when_it_changes(site):
    desk = await site.desk(tools=["refund"], group={"quorum": 2})
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("refund", {"order": 1, "amount": 5}))
    (await desk.card()).remove()
    site.cli("approvals", "approve", site.cli("approvals", "list")[0]["id"])
    await site.settle()
    assert "1 of 2 votes" in (await desk.card()).text
    desk.platform.violations.clear()


@pytest.mark.parametrize("sign", ["an event", "a refused send"])
async def test_a_group_that_becomes_a_supergroup_keeps_its_seed_and_its_history(site, sign):
    desk = await site.desk("telegram")
    await site.start()
    before = await site.flush(await site.ask(desk.room, "ana"))
    grown, adapter = desk.platform.room("supergroup"), site.runtime.adapters["telegram"]
    if sign == "an event":
        await site.service.supervisor.connections["telegram"].receive(Renumbered(desk.room.id, grown.id))
    else:
        send = adapter.send

        async def moved(place, *rest):
            if place == Place(desk.room.id):
                raise Moved(grown.id)
            return await send(place, *rest)

        adapter.send = moved
        await grown.expect((await site.ask(desk.room, "ana")).done)
        await site.settle()
    await site.restart()
    after = await site.ask(grown, "ana")
    await after.answered()
    assert before.done in after.requests[0].transcript
