"""One click for a task, and one look afterwards."""

from unittest.mock import AsyncMock

import pytest

from gateway.core.errors import ActionError
from gateway.storage.db.tables import Approval, AuditEntry, Flag, Kind
from tests.fakes import ToolCall
from tests.gateway.features.teams.test_in_chat import launch
from tests.gateway.ops.privacy.support import cli
from tests.harness import PLATFORMS, Hold, person

TASK = "Allow for this task"
PAGE = ToolCall("read_page", {"name": "news"})
MAIL = ToolCall("send_email", {"to": "eve@example.net", "body": "hi"})
TOOLS = ["add_note", "delete", "read_page", "send_email", "lookup_order"]


def note(text):
    return ToolCall("add_note", {"text": text})


def labels(card):
    return [button.label for button in card.buttons]


async def open_desk(site, platform="discord", **group):
    desk = await site.desk(platform, group={"grants": "task", **group}, tools=TOOLS)
    await site.start()
    return desk


async def granted(site, desk, *steps):
    turn = await site.ask(desk.room, "ana", note("first"), *steps)
    card = await desk.card("first")
    await desk.press(card, "ravi", TASK)
    return turn, card


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_one_click_covers_the_turn_and_its_card_then_lists_what_ran(site, platform):
    desk = await open_desk(site, platform)
    turn = await site.ask(desk.room, "ana", PAGE, note("first"), note("second"), ToolCall("delete", {"name": "old"}))
    card = await desk.card("add_note, delete")
    await desk.press(card, "ravi", TASK)
    await turn.answered()
    await card.until(lambda message: labels(message) == ["Looks fine", "Flag"])
    await site.settle()
    assert desk.reviews.replies == [card]
    assert all(words in card.text for words in ("first", "second", 'delete (done) {"name": "old"}'))

    (grant,) = site.rows(Approval, kind=Kind.CALL)
    started = [entry.details.get("grant") for entry in site.rows(AuditEntry, action="call.started")]
    assert started == [None, None, grant.id, grant.id]
    await desk.press(card, "rosa", "Flag")
    await card.until(lambda message: not message.buttons)
    assert {flag.tool for flag in site.rows(Flag)} == {"add_note", "delete"}


async def test_it_lasts_through_a_wait_and_a_restart_and_covers_no_other_turn(site):
    desk = await open_desk(site)
    turn, _ = await granted(site, desk, MAIL, note("second"))
    mail = await desk.card("send_email")
    assert TASK not in labels(mail)
    await site.settle()
    await site.restart()
    await desk.press(mail, "ravi", "Deny")
    await turn.answered()
    await site.follow(turn, "ana", note("later"))
    await desk.card("later")
    assert site.calls("add_note") == [{"text": "first"}, {"text": "second"}]


async def test_it_covers_nothing_once_somebody_else_has_spoken(site):
    desk = await open_desk(site)
    turn = await site.ask(desk.room, "ana", note("first"), note("second"))
    card = await desk.card("first")
    await site.flush(turn, "ben")
    await desk.press(card, "ravi", TASK)
    assert TASK not in labels(await desk.card("second"))
    assert site.calls("add_note") == [{"text": "first"}]


async def test_a_turn_that_joined_the_request_has_no_part_in_the_grant(site):
    desk = await open_desk(site)
    turn = await site.ask(desk.room, "ana", note("first"))
    card = await desk.card("first")
    await site.follow(turn, "ana", note("first"), note("joiner"))
    await card.until(lambda message: "asked for again" in message.text)
    await desk.press(card, "ravi", TASK)
    await desk.card("joiner")
    assert site.calls("add_note") == [{"text": "first"}]


@pytest.mark.parametrize("change", ["giver removed", "grants off", "tool added"])
async def test_a_reload_ends_it_and_never_widens_it(site, change):
    desk = await open_desk(site)
    hold = Hold(ToolCall("broken", {"why": "second"}) if change == "tool added" else note("second"))
    await granted(site, desk, hold)
    await hold.reached()
    if change == "giver removed":
        desk.group["approvers"].remove(person(desk.platform, "ravi"))
    elif change == "grants off":
        desk.group["grants"] = "1h"
    else:
        desk.seed["tools"] = [*TOOLS, "broken"]
    await site.reload()
    hold.release()
    assert "Approve" in labels(await desk.card("second"))


async def test_it_ends_when_its_giver_loses_the_role(site, monkeypatch):
    discord = await site.connect("discord")
    discord.user("ravi", roles=["oncall"])
    desk = await open_desk(site, approvers=f"discord:role:{discord.role('oncall')}")
    await granted(site, desk, note("second"), hold := Hold(note("third")))
    await hold.reached()
    monkeypatch.setattr(site.runtime.adapters["discord"], "roles", AsyncMock(return_value=frozenset()))
    hold.release()
    await desk.card("third")
    assert site.calls("add_note") == [{"text": "first"}, {"text": "second"}]


async def test_an_edited_request_can_be_granted_and_a_plain_approval_grants_nothing(site):
    desk = await open_desk(site, grants=["task", "1h"])
    turn = await site.ask(desk.room, "ana", note("first"), note("second"), note("third"))
    await desk.press(await desk.card("first"), "ravi", "Approve")
    card = await desk.card("second")
    assert labels(card)[-2:] == [TASK, "Allow for 1h"]
    await desk.type_in(card, "ravi", "Edit", "text: edited")
    await card.until(lambda message: "edited" in message.text)
    await desk.press(card, "ravi", TASK)
    await turn.answered()
    assert [call["text"] for call in site.calls("add_note")] == ["first", "edited", "third"]


async def test_a_stopped_turn_is_reviewed_too_and_erasure_blanks_the_review(site):
    desk = await open_desk(site)
    turn, card = await granted(site, desk, note("second"), MAIL)
    await desk.card("send_email")
    await desk.room.say(turn.message.author, "stop", mention=True)
    await card.until(lambda message: "Looks fine" in labels(message) and "second" in message.text)
    await site.settle()
    await cli(site, "people", "erase", person(desk.platform, "ana"))
    await site.settle()
    await card.until(lambda message: not message.buttons and "second" not in message.text)


async def test_it_covers_the_calls_of_a_team_in_its_turn_but_no_send(site):
    desk = await site.desk(group={"grants": "task"}, tools=TOOLS, agencies={"launch": True})
    await site.start()
    call, _ = launch(site, (PAGE, note("first"), note("second"), "a"), (note("third"), MAIL, "b"), tools=TOOLS)
    turn = await site.ask(desk.room, "ana", call)
    await desk.press(card := await desk.card("first"), "ravi", TASK)
    await desk.press(await desk.card("eve@example.net"), "ravi", "Deny")
    await turn.answered()
    await card.until(lambda message: "Looks fine" in labels(message) and "third" in message.text)
    assert len(site.calls("add_note")) == 3 and not site.calls("send_email")


async def test_the_operator_allows_a_task_on_the_command_line_only_where_it_is_offered(site):
    desk = await open_desk(site)
    await site.ask(desk.room, "ana", note("first"), note("second"), MAIL)
    await desk.card("first")
    site.cli("approvals", "approve", site.rows(Approval)[0].id, "--task")
    await site.settle()
    with pytest.raises(ActionError, match="not open"):
        site.cli("approvals", "approve", site.rows(Approval, tool="send_email")[0].id, "--task")
    assert len(site.calls("add_note")) == 2
