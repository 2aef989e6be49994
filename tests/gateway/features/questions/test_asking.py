"""`ask_user`."""

import pytest

from gateway.core.notices import NOTICES
from gateway.storage.db.tables import Approval, TurnRow
from tests.fakes import File, ToolCall
from tests.gateway.pipeline.turns.test_conversing import command
from tests.harness import PLATFORMS

DAY = 24 * 3600


def question(*options):
    return ToolCall("ask_user", {"question": "Which colour?", "options": list(options or ("Teal", "Ochre"))})


async def asking(site, platform="discord", *then, **seed):
    desk = await site.desk(platform, tools=["ask_user", "add_note"], **seed)
    await site.start()
    turn = await site.ask(desk.room, "ana", question(), *then)
    asked = await desk.room.expect(lambda message: message.buttons)
    await site.until(lambda: site.rows(TurnRow, status="waiting"))
    await site.settle()
    return desk, turn, asked


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_only_the_requesters_click_answers_even_after_a_crash(site, platform):
    desk, turn, asked = await asking(site, platform)
    assert "Which colour?" in asked.text and [button.label for button in asked.buttons] == ["Teal", "Ochre"]
    await site.crash()
    await site.start()
    await desk.press(asked, "ravi", "Teal")
    await desk.press(asked, "ana", "Ochre")
    await turn.answered()
    assert turn.results == ["They chose: Ochre"] and not desk.reviews.replies
    await asked.until(lambda message: not message.buttons and "Ochre" in message.text)


async def test_only_the_requesters_next_message_answers(site):
    desk, turn, asked = await asking(site)
    other = await site.flush(turn, "ben")
    assert asked.buttons and "waiting for their answer" in str(other.requests[0].messages)
    await desk.room.say(turn.message.author, "Neither: indigo", reply_to=asked, mention=True)
    await turn.answered()
    await site.settle()
    assert turn.results[0].endswith("Neither: indigo") and len(turn.requests) == 2 and not asked.buttons
    assert not any(row.turn.untrusted for row in site.rows(TurnRow))


async def test_an_answers_file_is_untrusted(site):
    rules = [{"tool": "add_note", "tier": 1}]
    desk, turn, _ = await asking(site, "discord", ToolCall("add_note", {"text": "red"}), rules=rules)
    await desk.room.say(turn.message.author, "See the file", mention=True, attachment=File("a.txt", b"Note red."))
    await desk.card("add_note")
    assert not site.calls("add_note")


async def test_an_answer_is_screened(site):
    security = {"classifier": {"patterns": [{"id": "magic", "regex": "xyzzy", "risk": 1}]}}
    desk, turn, _ = await asking(site, security=security)
    await desk.room.say(turn.message.author, "xyzzy", mention=True)
    await turn.answered()
    assert "xyzzy" not in str(turn.requests[-1].messages) and "could not be passed on" in turn.results[0]


async def test_stop_cancels_it(site):
    desk, turn, asked = await asking(site)
    await desk.room.say(turn.message.author, "stop", mention=True)
    await asked.until(lambda message: not message.buttons)
    await site.settle()
    assert len(turn.requests) == 1 and [row.outcome.status for row in site.rows(TurnRow)] == ["stopped"]


async def test_an_open_question_neither_waits_for_approval_nor_has_run(site):
    desk = await site.desk(tools=["ask_user"], channels="discord:dm")
    dm = desk.platform.dm(desk.platform.user("ravi"))
    await site.start()
    await site.ask(dm, "ravi", question())
    await site.until(lambda: site.rows(TurnRow, status="waiting"))
    await site.settle()
    assert "Turns in progress: 1. Waiting for approval: 0" in await command(dm, "ravi", "status")
    assert await command(dm, "ravi", "pending") == NOTICES["nothing_pending"]
    assert await command(dm, "ravi", "new") == NOTICES["new"]
    assert await command(dm, "ravi", "stop") == NOTICES["stopped"]


async def test_it_expires_after_a_day(site):
    _, turn, asked = await asking(site)
    await site.advance(DAY - 60)
    assert site.rows(Approval, status="pending")
    await site.advance(120)
    await turn.answered()
    assert "did not answer" in turn.results[0]
    await asked.until(lambda message: not message.buttons)


async def test_it_takes_two_to_ten_different_options(site):
    desk = await site.desk(tools=["ask_user"])
    await site.start()
    turn = await site.ask(desk.room, "ana", [question("a"), question(*"abcdefghijk"), question("a", "A")])
    await turn.answered()
    assert len(turn.results) == 3 and not site.rows(Approval)
