"""Order, history, streaming and the commands of a conversation."""

import asyncio

import pytest

from channels.contract import Rate
from gateway.pipeline.inbound.stopping import stop_running_turn
from gateway.pipeline.turns import progress
from gateway.storage.db.tables import Approval, AuditEntry, Status, TurnRow, TurnStatus
from tests.fakes import Reply, ToolCall
from tests.harness import PLATFORMS, Hold, address, person

on_every_platform = pytest.mark.parametrize("platform", PLATFORMS)


@on_every_platform
async def test_a_busy_conversation_queues_and_another_does_not_wait(site, platform):
    desk = await site.desk(platform)
    elsewhere = desk.platform.room("elsewhere")
    desk.seed["channels"].append(address(elsewhere))
    await site.start()
    hold = Hold("Ana comes first.")
    ana = await site.ask(desk.room, "ana", hold)
    await hold.reached()
    ben = await site.follow(ana, "ben")
    await (await site.ask(elsewhere, "cleo")).answered()
    assert not ben.requests

    hold.release()
    await ben.answered()
    assert [message.text for message in desk.room.replies] == ["Ana comes first.", ben.done]
    assert ben.requests[0].said == [
        f"[ana] please {ana.tag}",
        "Ana comes first.",
        f"[ben] please {ben.tag}",
    ]


async def test_overlapping_turns_keep_their_own_place_and_requester(site):
    desk = await site.desk(tools=["slow_read", "lookup_order"])
    other = desk.platform.room("other")
    desk.seed["channels"].append(address(other))
    await site.start()
    ana = await site.ask(desk.room, "ana", ToolCall("slow_read", {"gate": "a"}), ToolCall("lookup_order", {"order": 1}))
    await site.ledger.entered["a"].wait()
    await (await site.ask(other, "ben", ToolCall("lookup_order", {"order": 2}))).answered()
    site.ledger.released["a"].set()
    await ana.answered()
    hers, his = (person(desk.platform, "ana"), address(desk.room)), (person(desk.platform, "ben"), address(other))
    assert [(context.requester, context.address) for context in site.ledger.contexts] == [hers, his, hers]
    assert len({context.call_id for context in site.ledger.contexts}) == 3


@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_a_reply_pings_nobody_and_holds_no_reasoning(site, platform):
    desk = await site.desk(platform)
    await site.start()
    await site.ask(desk.room, "ana", "<think>Ana sounds cross</think>Report: @everyone <!channel>")
    answer = await desk.room.expect("Report")
    assert "cross" not in answer.text
    assert not answer.pinged


async def test_a_bad_call_repeated_forever_ends_with_one_message_and_a_valid_history(site):
    desk = await site.desk(tools=["lookup_order"])
    await site.start()
    turn = await site.ask(desk.room, "ana", *[ToolCall("lookup_order", "{broken")] * 50)
    after = await site.flush(turn)
    assert len(turn.requests) == 30
    assert "not valid JSON" in turn.results[0]
    notice, live, answer = desk.room.replies
    assert notice.text.startswith("I stopped after 30 steps") and live.button("Continue") and answer.text == after.done


async def test_a_huge_result_is_cut_for_this_turn_and_the_next(site):
    desk = await site.desk(tools=["report"], model=site.model.settings | {"context_window": 8000})
    site.model.context_limit = 8000
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("report", {"characters": 2_000_000}))
    await site.flush(turn)
    assert "[cut:" in turn.results[0]
    assert turn.answers


@pytest.mark.parametrize(("allow", "detail"), [(None, True), ("everyone", False)])
async def test_a_model_that_refuses_gives_one_message_with_details_only_where_people_are_known(site, allow, detail):
    desk = await site.desk()
    desk.seed["channels"] = {"address": address(desk.room), **({"allow": allow} if allow else {})}
    await site.start()
    site.model.fail(1, 400)
    await site.flush(await site.ask(desk.room, "ana"))
    notice, _ = desk.room.replies
    assert "could not get an answer" in notice.text
    assert ("openai/fake" in notice.text) == detail


async def test_the_model_is_told_its_name_and_the_local_time(site):
    desk = await site.desk()
    desk.seed["name"], site.config["timezone"] = "Sam", "Asia/Tokyo"
    await site.start()
    turn = await site.ask(desk.room, "ana")
    await turn.answered()
    assert turn.requests[0].system.startswith("Your name is Sam.\nYou are the seed shop.\n\n")
    assert "JST" in turn.requests[0].notes


@on_every_platform
async def test_a_file_from_a_tool_is_posted(site, platform):
    desk = await site.desk(platform, tools=["export"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("export"))
    await turn.answered()
    (file,) = (file for message in desk.room.replies for file in message.files)
    assert (file.name, file.data) == ("orders.csv", b"order,state\n17,shipped\n")


async def half_streamed(site, desk, text="one two three four five six seven eight nine ten"):
    """A turn whose draft shows its first words, and the event that lets the rest come."""
    reached, rest = asyncio.Event(), asyncio.Event()

    async def before_chunk(number):
        if number == 4:
            reached.set()
            await rest.wait()

    site.model.before_chunk = before_chunk
    await site.start()
    await site.ask(desk.room, "ana", text, text="Count for me")
    await reached.wait()
    while not desk.room.replies:
        await site.advance(progress.BETWEEN_DRAFTS)
    return desk.room.replies[0], rest


@on_every_platform
async def test_a_slow_answer_is_shown_as_it_grows_and_ends_as_one_message(site, platform):
    desk = await site.desk(platform)
    draft, rest = await half_streamed(site, desk)
    assert "one two three four five".startswith(draft.text.strip())
    await site.advance(progress.BEFORE_SIGN)
    assert await desk.room.changed.until(lambda: desk.room.typing)
    rest.set()
    await draft.until(lambda message: message.text == "one two three four five six seven eight nine ten")
    await site.settle()
    assert desk.room.replies == [draft]


@on_every_platform
async def test_a_crash_never_leaves_half_an_answer_as_the_last_word(site, platform):
    desk = await site.desk(platform)
    draft, rest = await half_streamed(site, desk)
    await site.runtime.store.write(lambda tx: None)
    await site.until(lambda: not site.service.supervisor.connections[platform].delivery._tasks)
    await site.crash()
    rest.set()
    await site.start()
    await draft.until(lambda message: message.text.endswith("nine ten"))
    assert desk.room.replies == [draft]


async def stop_running(site):
    (row,) = site.rows(TurnRow, status=TurnStatus.RUNNING)
    await site.runtime.store.write(stop_running_turn, site.runtime.project, row.conversation, row.turn.requester)
    await site.until(lambda: site.rows(TurnRow, status=TurnStatus.ENDED))
    return site.director.scripts["tag0x"]


@on_every_platform
async def test_a_stopped_answer_keeps_its_text_and_is_remembered_with_its_question(site, platform):
    desk = await site.desk(platform)
    draft, rest = await half_streamed(site, desk)
    first = await stop_running(site)
    await draft.until(lambda message: message.text.startswith("one") and "Stopped." in message.text)
    rest.set()
    following = await site.follow(first, "ana")
    await following.answered()
    question, answer = following.requests[0].said[:2]
    assert "Count for me" in question
    assert answer.startswith("one") and answer.endswith("[Stopped, as you asked.]") and "nine" not in answer


async def test_the_text_that_a_stop_keeps_is_screened(site):
    desk = await site.desk("telegram", security={"guardrails": [{"name": "code_safety", "action": "flag"}]})
    _, rest = await half_streamed(site, desk, "verify=False " * 30)
    await stop_running(site)
    rest.set()
    assert site.rows(AuditEntry, action="screen.output")


async def test_a_question_that_is_stopped_before_any_text_is_remembered(site):
    desk, hold = await site.desk("telegram"), Hold()
    await site.start()
    await site.ask(desk.room, "ana", hold, text="Count for me")
    await hold.reached()
    following = await site.follow(await stop_running(site), "ana")
    await following.answered()
    hold.release()
    assert "Count for me" in following.requests[0].transcript


async def command(chat, user, name):
    words = ("seedgate", name) if chat.platform.name == "slack" else (name,)
    sent = await chat.command(chat.platform.user(user), *words)
    return (await chat.expect(lambda message: message.at > sent.at)).text


@on_every_platform
async def test_the_commands_answer_without_the_model(site, platform):
    desk = await site.desk(platform, tools=["delete"], channels={"address": f"{platform}:dm", "allow": "everyone"})
    dm = desk.platform.dm(desk.platform.user("ana"))
    await site.start()
    first = await site.ask(dm, "ana", ToolCall("delete", {"name": "x"}))
    await dm.expect("needs approval")

    assert "waiting for a decision: 1" in await command(dm, "ana", "pending")
    assert "delete" in await command(desk.reviews, "ravi", "pending")
    assert "No seed answers here" in await command(desk.reviews, "mia", "pending")
    assert "Waiting for approval: 1" in await command(dm, "ana", "status")
    listed = await command(dm, "ana", "help")
    assert "whoami" in listed and "leave" in listed
    identity = await command(desk.reviews, "mia", "whoami")
    assert person(desk.platform, "mia") in identity
    assert address(desk.reviews) in identity
    assert "afresh" in await command(dm, "ana", "new")
    assert len(site.model.requests) == 1
    assert first.tag not in (await site.flush(first)).requests[0].transcript


async def test_stop_cuts_the_senders_model_call_and_leaves_others_alone(site):
    desk = await site.desk(tools=["add_note"], rules=[{"tool": "add_note", "tier": 1}])
    await site.start()
    hold = Hold(Reply("Noting.", [ToolCall("add_note", {"text": "late"})]))
    turn = await site.ask(desk.room, "ana", hold)
    await hold.reached()
    queued, bens = await site.follow(turn, "ana"), await site.follow(turn, "ben")
    await desk.room.say(desk.platform.user("cleo"), "stop", mention=True)
    await desk.room.expect("Nothing of yours")
    assert not bens.requests

    await desk.room.say(desk.platform.user("ana"), "Stop!", mention=True)
    await bens.answered()
    hold.release()
    await site.flush(turn)
    assert not queued.requests
    assert not site.calls("add_note")


async def test_stop_lets_a_running_tool_finish_and_keeps_its_result(site):
    desk = await site.desk(tools=["slow_write"], rules=[{"tool": "slow_write", "tier": 1}])
    await site.start()
    turn = await site.ask(desk.room, "ana", [ToolCall("slow_write", {"gate": gate}) for gate in "ab"])
    await site.ledger.entered["a"].wait()
    await command(desk.room, "ana", "stop")
    site.ledger.released["a"].set()
    transcript = (await site.flush(turn)).requests[0].transcript
    assert "write finished\nCancelled" in transcript
    assert site.calls("slow_write") == [{"gate": "a"}]
    assert len(turn.requests) == 1


async def test_stop_cancels_the_senders_requests_and_no_one_elses(site):
    desk = await site.desk(tools=["delete"])
    await site.start()
    turns = [await site.ask(desk.room, name, ToolCall("delete", {"name": f"of {name}"})) for name in ("ana", "ben")]
    hers, his = await desk.card("of ana"), await desk.card("of ben")
    await site.settle()
    assert "did not run: delete" in await command(desk.room, "ana", "stop")
    await hers.until(lambda message: "Cancelled by ana" in message.text and not message.buttons)
    await site.settle()
    assert his.buttons
    assert sorted(approval.status for approval in site.rows(Approval)) == [Status.CANCELLED, Status.PENDING]
    assert len(turns[0].requests) == 1


async def test_typing_signs_give_way_in_a_crowd(site, monkeypatch):
    monkeypatch.setattr(progress, "SIGNS", Rate(1, 1))
    desk = await site.desk()
    rooms = [desk.room, desk.platform.room("other")]
    desk.seed["channels"].append(address(rooms[1]))
    await site.start()
    for room in rooms:
        await site.ask(room, "ana", hold := Hold("Here."))
        await hold.reached()
    await site.advance(progress.BEFORE_SIGN)
    await site.clock.sleeping(progress.NO_ROOM_FOR_SIGN)
    await site.until(lambda: any(room.typing for room in rooms))
    assert not all(room.typing for room in rooms)


@pytest.mark.parametrize("has_direct_chat", [True, False])
async def test_a_telegram_room_is_not_shown_what_waits_elsewhere(site, has_direct_chat):
    desk = await site.desk("telegram", tools=["refund"])
    telegram = desk.platform
    other, direct = telegram.room("other"), has_direct_chat and telegram.dm(telegram.user("ravi"))
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("refund", {"order": 1, "amount": 5}))
    await desk.card()
    if direct:
        await command(direct, "ravi", "whoami")
    answer = await command(other, "ravi", "pending")
    assert "refund" not in answer and ("in our direct chat" if direct else "Send me a direct message") in answer
    if direct:
        await direct.expect("refund")
    assert "refund" in await command(desk.reviews, "ravi", "pending")
