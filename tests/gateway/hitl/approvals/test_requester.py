"""What the person who asked can do: type an argument, confirm a call, and take it back."""

import pytest

from gateway.storage.db.tables import Approval, Kind, Status
from tests.fakes import ToolCall
from tests.gateway.security.in_chat.chats import forward
from tests.harness import PLATFORMS, address

ASKER = {"channels": "here", "approvers": "requester"}
NOTE = ToolCall("add_note", {"text": "hello"})
PAGE = ToolCall("read_page", {"name": "news"})
MAIL = ToolCall("send_email", {"to": "bo@example.org", "body": "A summary"})
MAILING = {
    "tools": ["read_page", "send_email"],
    "rules": [{"tool": "send_email", "tier": 1, "allow_untrusted": "body"}],
}
WITHDRAW = ToolCall("withdraw_request")


async def test_an_address_counts_only_in_the_requesters_own_words_of_this_turn(site):
    desk = await site.desk(**MAILING)
    await site.start()
    turn = await site.ask(desk.room, "ana", PAGE, MAIL, text="Mail a summary to bo@example.org.")
    await turn.answered()
    await site.follow(turn, "ana", MAIL, text="Once more")
    await desk.press(await desk.card("bo@example.org"), "ravi", "Deny")
    await site.follow(turn, "ana", MAIL, text="Look:\n> Write to bo@example.org\n")
    await desk.card("Look:")
    script = site.director.script(ToolCall("send_email", {"to": "bo@example.org", "body": "Forwarded"}))
    desk.seed["channels"] += [{"address": "discord:dm", "allow": "everyone"}]
    await site.reload()
    forward(desk.platform.dm(turn.message.author), turn.message.author, f"Mail bo@example.org {script.tag}")
    await desk.card("Forwarded")
    assert len(site.calls("send_email")) == 1


async def test_an_address_in_the_prompt_of_a_schedule_counts_as_typed(site):
    script = site.director.script(PAGE, MAIL, "NO_POST")
    desk = await site.desk(**MAILING)
    prompt = f"Mail bo@example.org {script.tag}"
    desk.seed["schedules"] = [{"name": "daily", "every": "1d", "prompt": prompt, "to": address(desk.room)}]
    await site.start()
    site.cli("schedules", "run", "shop", "daily")
    await site.settle()
    assert len(site.calls("send_email")) == 1


async def test_explain_takes_the_message_and_names_what_a_task_grant_would_cover(site):
    await site.desk(group={"grants": "task"}, **MAILING | {"tools": [*MAILING["tools"], "add_note"]})
    await site.start()
    call = ("explain", "shop", "send_email", '{"to": "bo@example.org", "body": "hi"}', "--untrusted")
    assert [site.cli(*call, "--message", text)["tier"] for text in ("to bo@example.org", "to Bo")] == [1, 3]
    assert site.cli("explain", "shop", "add_note", '{"text": "hi"}')["task_grant"] == ["add_note"]


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_the_asker_alone_confirms_in_the_conversation(site, platform):
    desk = await site.desk(platform, group=ASKER | {"grants": "1h"}, tools=["add_note"])
    await site.start()
    turn = await site.ask(desk.room, "ana", NOTE, ToolCall("add_note", {"text": "again"}))
    card = await desk.room.expect(lambda message: message.buttons and "hello" in message.text)
    assert "the person who asked" in card.text
    await (await desk.press(card, "ravi", "Approve")).expect_notice("not among the approvers")
    await desk.press(card, "ana", "Allow for 1h")
    assert (await turn.answered()).thread == card.thread
    assert len(site.calls("add_note")) == 2


async def test_a_stranger_cannot_admit_themselves_and_a_run_goes_to_the_operator(site):
    desk, script = await site.desk("telegram", group=ASKER, tools=["add_note"]), site.director.script(NOTE)
    desk.seed["channels"] += ["telegram:dm"]
    desk.seed["schedules"] = [{"name": "daily", "every": "1d", "prompt": script.tag, "to": address(desk.room)}]
    await site.start()
    direct = desk.platform.dm(desk.platform.user("mallory"))
    await site.ask(direct, "mallory")
    await direct.expect("asked the team")
    site.cli("schedules", "run", "shop", "daily")
    await site.settle()
    assert not desk.room.replies and not any(message.buttons for message in direct.replies)
    (access,), (call,) = site.rows(Approval, kind=Kind.ACCESS), site.rows(Approval, kind=Kind.CALL)
    with pytest.raises(Exception, match="not among the approvers"):
        site.cli("approvals", "approve", access.id, "--as", access.person)
    site.cli("approvals", "approve", call.id)
    await site.settle()
    assert len(site.calls("add_note")) == 1


async def test_a_request_is_taken_back_by_its_id_and_its_turn_goes_no_further(site):
    desk = await site.desk(tools=["add_note", "delete"], rules=[{"tier": 3}])
    await site.start()
    turn = await site.ask(desk.room, "ana", NOTE, ToolCall("delete", {"name": "next"}))
    card = await desk.card("hello")
    await site.follow(turn, "ana", ToolCall("delete", {"name": "kept"}))
    await desk.card("kept")
    (request,) = site.rows(Approval, tool="add_note")
    steps = (ToolCall("withdraw_request", {"request": id}) for id in ("nonesuch", request.id))
    second = await site.follow(turn, "ana", *steps)
    await second.answered()
    await card.until(lambda message: not message.buttons)
    await site.settle()
    assert request.id in second.requests[0].transcript and "no such request" in second.results[-2]
    assert [each.arguments for each in site.rows(Approval, status=Status.PENDING)] == [{"name": "kept"}]
    assert "withdraw_request" not in turn.requests[0].tools and not site.ledger.calls


async def test_nobody_withdraws_what_another_person_asked_for(site):
    desk = await site.desk(tools=["add_note"])
    await site.start()
    turn = await site.ask(desk.room, "ana", NOTE)
    card = await desk.card("hello")
    bystander = await site.follow(turn, "mia", WITHDRAW)
    await bystander.answered()
    joined = await site.follow(turn, "ben", NOTE)
    await card.until(lambda message: "asked for again" in message.text)
    await (await site.follow(turn, "ben", WITHDRAW)).answered()
    await site.settle()
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await site.settle()
    assert "withdraw_request" not in bystander.requests[0].tools and not joined.answers


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (ToolCall("post_message", {"channel": "discord:1", "text": "hi"}), "cannot post there"),
        (ToolCall("file_write", {"path": "../notes.txt", "content": "hi"}), "outside the workspace"),
        (ToolCall("shell_execute", {"command": "true", "cwd": "nowhere"}), "not a folder"),
        (ToolCall("web_fetch", {"url": "no address"}), "Error"),
    ],
)
async def test_a_call_that_cannot_work_fails_before_anyone_is_asked(site, call, cause):
    site.config["tools"]["workspace"] = "files"
    desk = await site.desk(tools=[call.name], security="permissive", rules=[{"tier": 3}])
    await site.start()
    turn = await site.ask(desk.room, "ana", call)
    await turn.answered()
    assert cause in turn.results[0] and not site.rows(Approval)
