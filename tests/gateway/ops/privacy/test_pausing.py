import pytest

from gateway.core.errors import ConfigError
from gateway.core.notices import NOTICES
from gateway.storage.db.tables import AuditEntry, TurnRow, TurnStatus
from gateway.storage.queue import backlog, pauses
from tests.fakes.model import ToolCall
from tests.gateway.features.proactive.schedules.support import add_job, entries, posts, start, tick
from tests.gateway.ops.privacy.support import cli, rest, talk
from tests.harness import Hold, address


async def held(site, count):
    await site.until(lambda: len(site.rows(TurnRow, status=TurnStatus.HELD)) == count)
    await rest(site)


async def resume(site):
    resumed = await cli(site, "resume", "shop")
    await site.service.poll()
    return resumed


async def test_messages_are_kept_in_order_and_each_sender_is_told_once(site, database):
    desk, other = await site.desk("telegram"), await site.desk("telegram", "other")
    await site.start()
    assert [(await cli(site, "pause", "shop"))["changed"] for _ in range(2)] == [True, False]
    turns = [await site.ask(desk.room, name) for name in ("ana", "ana", "ben")]
    await held(site, 3)
    await talk(site, other.room, "ana")
    assert [message.text for message in desk.room.replies] == [NOTICES["paused"]] * 2
    assert not any(turn.requests for turn in turns) and not await site.runtime.store.read(backlog.has_work)
    status = await cli(site, "status")
    assert list(status["paused"]) == ["shop"] and status["queues"]["turns_held"] == 3

    assert (await resume(site))["turns"] == 3
    await turns[-1].answered()
    assert [message.text for message in desk.room.replies[2:]] == [turn.done for turn in turns]
    assert [row.action for row in site.rows(AuditEntry, action=("seed.paused", "seed.resumed"))] == [
        "seed.paused",
        "seed.resumed",
    ]


async def test_an_approved_call_waits_for_the_resume_even_across_a_restart(site):
    desk = await site.desk("telegram", tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("refund", {"order": 17, "amount": 20}))
    card = await desk.card()
    await cli(site, "pause", "shop")
    await desk.press(card, "ravi", "Approve")
    await held(site, 1)
    await site.restart()
    await rest(site)
    assert not site.calls("refund")
    await resume(site)
    await turn.answered()
    assert len(site.calls("refund")) == 1


async def test_the_executor_refuses_before_the_process_has_heard_of_the_pause(site):
    desk = await site.desk("telegram", tools=["lookup_order"])
    await site.start()
    turn = await site.ask(desk.room, "ana", hold := Hold(ToolCall("lookup_order", {"order": 17})))
    await hold.reached()
    await cli(site, "pause", "shop")
    hold.release()
    await held(site, 1)
    assert not site.calls("lookup_order")
    await resume(site)
    await turn.answered()
    assert len(site.calls("lookup_order")) == 1


async def test_a_running_tool_finishes_once_and_a_model_call_is_cut(site):
    desk = await site.desk("telegram", tools=["slow_write"], security="dangerous")
    desk.seed["channels"].append(address(second := desk.platform.room("second")))
    await site.start()
    writing = await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": "g"}))
    thinking = await site.ask(second, "ben", hold := Hold())
    await hold.reached()
    await site.ledger.entered["g"].wait()
    await site.runtime.store.write(pauses.pause, "shop", "someone")
    await site.until(lambda: site.rows(TurnRow, status=TurnStatus.HELD))
    site.ledger.released["g"].set()
    hold.release()
    await held(site, 2)
    assert len(writing.requests) == 1 and not thinking.answers
    await resume(site)
    await writing.answered()
    await thinking.answered()
    assert writing.results == ["write finished"] and len(site.calls("slow_write")) == 1


async def test_chat_commands_work_in_a_pause_and_stop_withdraws_a_message(site):
    desk = await site.desk("telegram")
    await site.start()
    await cli(site, "pause", "shop")
    withdrawn = await site.ask(desk.room, "ana")
    await held(site, 1)
    await desk.room.command(ana := desk.platform.user("ana"), "status")
    await desk.room.expect("It is paused")
    await desk.room.command(ana, "stop")
    await held(site, 0)
    assert (await resume(site))["turns"] == 0 and not withdrawn.requests


@pytest.mark.parametrize(("late", "posted"), [(500, ["The news."]), (700, [])])
async def test_a_scheduled_post_waits_in_silence_for_as_long_as_its_grace(site, late, posted):
    desk = await site.desk("telegram")
    add_job(desk, site, every="1h", grace=600, text="The news.")
    await start(site)
    await cli(site, "pause", "shop")
    for seconds in (3600, 3600, late):
        await tick(site, seconds)
    assert not desk.room.replies
    await resume(site)
    await tick(site)
    assert posts(desk.room) == posted
    assert [entry["why"] for entry in entries(site, "schedule.missed")] == ["its seed was paused"] * (2 - len(posted))


async def test_a_seed_can_be_paused_before_the_first_start_but_not_an_unknown_one(site):
    site.seed("shop")
    site.write()
    await cli(site, "pause", "shop")
    assert list((await cli(site, "status"))["paused"]) == ["shop"]
    for command in ("pause", "resume"):
        with pytest.raises(ConfigError, match="shop"):
            await cli(site, command, "shpo")
