"""Each occurrence runs once, whatever happens around it."""

import asyncio
from datetime import datetime
from types import SimpleNamespace

import pytest

from gateway.core.clock import Clock
from gateway.core.errors import ActionError, ConfigError
from gateway.features.proactive.schedules import occurrences
from gateway.features.proactive.schedules.scheduler import Job, open_jobs
from gateway.features.proactive.schedules.tables import Timing
from gateway.features.proactive.schedules.timetable import Key
from gateway.ops.restore.open_work import cancel_open_work
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE
from tests.gateway.features.proactive.schedules.support import add_job, entries, posts, set_clock, start, tick
from tests.harness import Hold, address

HOUR, DAY = 3600, 86400


@pytest.fixture
async def desk(site):
    set_clock(site, "2047-01-04T08:59Z")
    return await site.desk("discord", tools=["add_note"], rules=[{"tool": "add_note", "tier": 1}])


async def test_cron_is_read_in_its_own_zone_after_a_run_and_a_restart_too(site, desk):
    job = add_job(desk, site, cron="15 7 * * *", timezone="Asia/Tokyo", text="Good **morning**")
    await start(site)
    await tick(site, datetime.fromisoformat("2047-01-04T22:14:59Z").timestamp() - site.clock.now())
    assert not desk.room.replies
    await tick(site, 1)
    await site.restart()
    await tick(site)
    assert len(desk.room.replies) == 1 and not site.model.requests
    assert job.command("next", "--count", "1") == [job.listed["next"]] == ["2047-01-06T07:15:00+09:00"]


@pytest.mark.parametrize(("down_for", "runs"), [(180, 1), (13 * HOUR, 0)])
async def test_a_missed_run_is_made_up_within_its_grace_and_is_on_record_after_it(site, desk, down_for, runs):
    job = add_job(desk, site, cron="0 9 * * *", grace="10m")
    await start(site)
    await site.crash()
    site.clock.advance(down_for)
    await start(site)
    assert posts(desk.room) == [job.script.done] * runs
    assert [each["due"] for each in entries(site, "schedule.missed")] == ["2047-01-04T09:00:00.000Z"] * (1 - runs)
    assert (job.listed["last"], job.listed["next"]) == (["missed", "posted"][runs], "2047-01-05T09:00:00+00:00")


async def test_two_jobs_of_one_moment_each_run_once_however_many_look(site, desk):
    slow = Hold()
    first, second = (add_job(desk, site, name, cron="0 9 * * *") for name in ("first", "second"))
    first.script.steps = (slow,)
    await start(site)
    site.clock.advance(60)
    keys = [Key("shop", job.name) for job in (first, second)] * 3
    await asyncio.gather(*(site.runtime.store.write(occurrences.start_if_due, site.runtime.project, k) for k in keys))
    await slow.reached()
    assert {job.listed["next"] for job in (first, second)} == {"2047-01-05T09:00:00+00:00"}
    slow.release()
    await tick(site)
    assert sorted(posts(desk.room)) == [first.script.done, second.script.done]


async def test_a_run_that_is_due_waits_for_the_one_before_and_only_the_last_such_starts(site, desk):
    job, slow = add_job(desk, site, every="10s"), Hold()
    job.script.steps = (slow,)
    await start(site)
    await tick(site, 10, settle=False)
    await slow.reached()
    for _ in range(3):
        await tick(site, 10, settle=False)
    with pytest.raises(ActionError, match="has not ended"):
        job.command("run")
    assert len(job.script.requests) == 1
    slow.release()
    await site.settle()
    await tick(site)
    await tick(site)
    assert len(desk.room.replies) == 2 and len(entries(site, "schedule.missed")) == 1


async def test_a_run_that_is_killed_posts_once_and_repeats_no_side_effect(site, desk):
    job, slow = add_job(desk, site, cron="0 9 * * *"), Hold()
    job.script.steps = (ToolCall("add_note", {"text": "once"}), slow)
    await start(site)
    await tick(site, 60, settle=False)
    await slow.reached()
    await site.crash()
    slow.release()
    await start(site)
    assert posts(desk.room) == [job.script.done] and len(site.calls("add_note")) == 1


async def test_a_past_time_runs_once_even_if_it_is_removed_and_added_again(site, desk):
    add_job(desk, site, at="2047-01-04T08:30:15", text="Once")
    await start(site)
    for schedules in ([], desk.seed["schedules"]):
        desk.seed["schedules"] = schedules
        await site.reload()
        await tick(site)
    assert posts(desk.room) == ["Once"]


async def test_a_reload_keeps_the_next_time_unless_the_timing_changed(site, desk):
    add_job(desk, site, every="1h", text="Old")
    await start(site)
    for change, wait in (({"text": "New"}, HOUR / 2), ({"every": "2h"}, 1.5 * HOUR)):
        await tick(site, HOUR / 2)
        desk.seed["schedules"][0] |= change
        await site.reload()
        await tick(site)
        await tick(site, wait)
    assert posts(desk.room) == ["New"]


async def test_a_pause_outlasts_a_restart_and_is_not_made_up(site, desk):
    job = add_job(desk, site, every="1m", text="Tick")
    await start(site)
    assert job.command("pause")["status"] == "paused"
    await site.restart()
    await tick(site, 150)
    job.command("resume")
    await tick(site)
    assert not desk.room.replies
    await tick(site, 30)
    assert posts(desk.room) == ["Tick"] and not entries(site, "schedule.missed")


async def test_failures_go_to_alerts_and_five_in_a_row_pause_it(site, desk):
    site.config["alerts"] = address(alerts := desk.platform.room("alerts"))
    job = add_job(desk, site, every="1m")
    await start(site)
    for answer in (" ", "NO_POST", " ", " ", " ", " "):
        job.script.steps = (answer,)
        await tick(site, 60)
    assert job.listed["status"] == "active"
    await tick(site, 60)
    await tick(site, 60)
    assert len(job.script.requests) == 7 and not desk.room.replies
    assert all("schedule daily" in text for text in posts(alerts)) and "is paused" in posts(alerts)[-1]


async def test_a_restore_skips_what_may_have_run_since_the_backup(site, desk):
    job = add_job(desk, site, cron="0 9 * * *")
    await start(site)

    def restore(tx):
        tx.now += 120
        cancel_open_work(tx, site.runtime.project, "earlier")

    site.runtime.store.write_now(restore)
    assert job.listed["next"] == "2047-01-05T09:00:00+00:00"


async def test_commands_name_what_is_wrong(site, desk):
    job = add_job(desk, site, every="1h")
    site.write()
    assert job.command("next", "--after", "2047-02-01T10:00", "--count", "1") == ["2047-02-01T11:00:00+00:00"]
    with pytest.raises(ConfigError, match="Did you mean `daily`"):
        site.cli("schedules", "run", "shop", "dayly")
    with pytest.raises(ConfigError, match="not a date and time"):
        job.command("next", "--after", "noon")
    with pytest.raises(ActionError, match="never run"):
        job.command("run")


async def test_apscheduler_repeats_a_job_by_its_trigger_until_it_is_no_longer_due():
    answers, ended = [True, True, False], asyncio.Event()

    async def run():
        if not (due := answers.pop(0)):
            ended.set()
        return due

    async with open_jobs(SimpleNamespace(clock=Clock(), spawn=asyncio.create_task)) as jobs:
        await jobs.follow([Job("often", run, Clock().now() + 0.01, Timing(zone="UTC", every=0.01))])
        await asyncio.wait_for(ended.wait(), PATIENCE)
        assert not jobs._scheduler.get_jobs()


async def test_a_spent_budget_does_not_pause_a_schedule(site, desk):
    site.config["budget"] = {"tokens_per_day": 1}
    job = add_job(desk, site, every="1m")
    await start(site)
    for _ in range(occurrences.PAUSE_AFTER + 2):
        await tick(site, 60)
    assert (job.listed["status"], job.listed["last"], len(desk.room.replies)) == ("active", "refused", 1)
    await tick(site, DAY)
    assert len(desk.room.replies) == 2
