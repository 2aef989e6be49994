"""`remind` and `schedule_task`."""

import pytest

from gateway.features.proactive.schedules.tables import Schedule
from tests.fakes import ToolCall
from tests.gateway.features.proactive.schedules.support import add_job, posts, set_clock, start, tick
from tests.harness import person

DAY = 86400


@pytest.fixture
async def desk(site):
    site.config["timezone"] = "Asia/Tokyo"
    return await site.desk("discord", tools=["remind", "schedule_task", "add_note", "read_page"])


async def result_of(site, room, user, **arguments):
    turn = await site.ask(room, user, ToolCall("remind", arguments))
    await turn.answered()
    return turn.results[-1]


async def test_a_reminder_is_plain_text_and_comes_once_however_late(site, desk):
    await start(site)
    assert "JST" in await result_of(site, desk.room, "ana", text="Buy *quinces*", when="20m")
    await site.crash()
    site.clock.advance(3 * DAY)
    await start(site)
    await tick(site, DAY)
    assert posts(desk.room)[1:] == ["⏰ Buy *quinces*"] and not site.rows(Schedule)


async def test_reminders_belong_to_their_conversation_and_owner_and_have_a_cap(site, desk, monkeypatch):
    monkeypatch.setattr("gateway.features.proactive.schedules.tools.MOST_IN_CONVERSATION", 1)
    desk.seed["channels"].append(f"discord:{(other := desk.platform.room('other')).id}")
    await start(site)
    await result_of(site, desk.room, "ana", text="Stretch", when="1h")
    (row,) = site.rows(Schedule)
    assert "limit of 1" in await result_of(site, desk.room, "ana", text="Again", when="1h")
    assert "Stretch" not in await result_of(site, other, "ana", action="list")
    assert "has that id" in await result_of(site, other, "ana", action="cancel", id=row.name)
    assert row.name in await result_of(site, desk.room, "bo", action="list")
    assert "only whoever set it" in await result_of(site, desk.room, "bo", action="cancel", id=row.name)
    await result_of(site, desk.room, "ana", action="cancel", id=row.name)
    assert not site.rows(Schedule)


async def test_a_reminder_that_untrusted_content_shaped_keeps_its_mark(site, desk):
    await start(site)
    steps = ToolCall("read_page", {"name": "news"}), ToolCall("remind", {"text": "Do it", "when": "1m"})
    await (await site.ask(desk.room, "ana", *steps)).answered()
    assert site.rows(Schedule)[0].plan.untrusted


async def test_a_tasks_card_shows_its_next_times_and_it_runs_under_its_owners_rules(site, desk):
    desk.seed["rules"] = [{"tool": "add_note", "requesters": person(desk.platform, "ana"), "tier": "deny"}]
    set_clock(site, "2047-01-04T12:00+09:00")
    await start(site)
    task = site.director.script(ToolCall("add_note", {"text": "sly"}), "The summary")
    call = ToolCall("schedule_task", {"prompt": f"Sum up. {task.tag}", "cron": "0 9 * * 1"})
    turn = await site.ask(desk.room, "ana", call)
    card = await desk.card("Sum up.")
    assert all(f"Mon 2047-01-{day} 09:00 JST" in card.text for day in ("07", "14", "21")) and not site.rows(Schedule)
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await tick(site, 3 * DAY - 3 * 3600)
    assert posts(desk.room)[-1] == "The summary" and "Refused" in task.results[0]
    site.cli("schedules", "cancel", "shop", site.rows(Schedule)[0].name)
    assert site.cli("schedules", "list") == []


async def test_a_run_cannot_schedule_more(site, desk):
    job = add_job(desk, site, every="24h")
    job.script.steps = (
        ToolCall("remind", {"text": "Stretch", "when": "2s"}),
        ToolCall("schedule_task", {"prompt": "Remind the team to stretch", "cron": "0 9 * * *"}),
    )
    await start(site)
    for _ in range(3):
        await tick(site, DAY)
    assert len(site.cli("schedules", "list")) == 1 and len(desk.room.replies) == 3 and not desk.reviews.replies
    assert "remind" not in job.script.requests[0].tools
