"""The wall clock is set, forwards or back, while no time passes."""

import pytest

from gateway.storage.db.tables import AccountState, Approval, Grant, Process
from gateway.storage.queue import leases
from tests.fakes import ToolCall
from tests.gateway.features.proactive.schedules.support import add_job, posts, set_clock, start, tick

HOUR, DAY = 3600, 86400


async def jump(site, seconds):
    site.clock.jump(seconds)
    await site.runtime.lease.renew()
    await site.service.clock_watcher.check()
    await tick(site)


@pytest.fixture
async def desk(site):
    set_clock(site, "2047-01-04T08:59Z")
    return await site.desk("discord", tools=["remind", "refund"], group={"grants": "1h", "timeout": "2h"})


@pytest.mark.parametrize("restart", [False, True])
async def test_a_schedule_comes_back_from_a_clock_that_was_ahead(site, desk, restart):
    job = add_job(desk, site, cron="0 9 * * *", text="Morning")
    once = add_job(desk, site, "once", at="2047-01-20T12:00", text="Noon")
    await start(site)
    await jump(site, 30 * DAY + 5 * HOUR)
    assert (job.listed["last"], once.listed["status"]) == ("missed", "finished")
    if restart:
        await site.crash()
        site.clock.jump(-30 * DAY - 5 * HOUR)
        await start(site)
    else:
        await jump(site, -30 * DAY - 5 * HOUR)
    await tick(site, 60)
    assert posts(desk.room) == ["Morning"] and once.listed["next"] == "2047-01-20T12:00:00+00:00"


async def test_no_time_runs_twice_however_the_clock_moves(site, desk):
    job = add_job(desk, site, cron="0 9 * * *", text="Morning")
    await start(site)
    await tick(site, 60)
    await jump(site, 30 * DAY)
    assert len(desk.room.replies) == 2
    await jump(site, -30 * DAY - HOUR)
    await tick(site, HOUR)
    assert len(desk.room.replies) == 2 and job.listed["next"] == "2047-01-05T09:00:00+00:00"


async def test_an_interval_keeps_its_pace(site, desk):
    add_job(desk, site, every="1m", text="Tick")
    await start(site)
    for _ in range(2):
        await tick(site, 60)
    await jump(site, -120)
    await tick(site, 60)
    assert len(desk.room.replies) == 3


async def test_a_reminder_keeps_its_delay(site, desk):
    await start(site)
    await (await site.ask(desk.room, "ana", ToolCall("remind", {"text": "Quinces", "when": "20m"}))).answered()
    await jump(site, -30 * DAY)
    await tick(site, 20 * 60)
    assert "Quinces" in desk.room.replies[-1].text


async def test_requests_and_grants_last_no_longer_than_they_should(site, desk):
    await start(site)
    turn = await site.ask(desk.room, "ana", ToolCall("refund", {"order": 1, "amount": 5}))
    await desk.press(await desk.card("refund"), "ravi", "Allow for")
    await turn.answered()
    await site.ask(desk.room, "ben", ToolCall("refund", {"order": 2, "amount": 777}))
    await desk.card("777")
    await jump(site, -30 * DAY)
    now = site.clock.now()
    assert [row.expires_at for row in site.rows(Approval, status="pending")] == [now + 2 * HOUR]
    assert [row.expires_at for row in site.rows(Grant)] == [now + HOUR]
    assert site.rows(AccountState, name="discord")[0].heard_until <= now


async def test_the_lease_of_a_dead_process_lapses_in_its_usual_time(site, desk):
    await start(site)
    store = site.runtime.store
    await store.write(lambda tx: tx.insert(Process, id="dead", label="", serves=True, expires_at=tx.now + leases.LEASE))
    await jump(site, -HOUR)
    assert await store.read(leases.is_alive, "dead")
    await site.advance(leases.LEASE)
    assert not await store.read(leases.is_alive, "dead")


@pytest.mark.parametrize("seconds", [-HOUR, HOUR])
async def test_replies_go_on(site, seconds):
    desk = await site.desk("slack", stream=False)
    await start(site)
    first = await site.ask(desk.room, "ana")
    await first.answered()
    await jump(site, seconds)
    await site.advance(2)
    await (await site.follow(first, "ana")).answered()
