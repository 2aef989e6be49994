"""A crash, a pause, a reload, a cap, a restore or an erasure, in the middle of a team, a composed tool or a draft."""

import asyncio

import pytest

from gateway.features.proactive.schedules.tables import Schedule
from gateway.storage.db.tables import Approval, CallRow, TurnRow, TurnStatus
from tests.fakes import ToolCall
from tests.gateway.features.forge.smith import NOTE, REFUND, compose
from tests.gateway.features.proactive.schedules.support import add_job, ends, posts, start, tick
from tests.harness import Hold, address, person
from tests.promises import support
from tests.promises.support import actions, command, entered, finished, stored, team

WRITE = {"tool": "slow_write", "input": {"gate": "g"}}
USE = ToolCall("chore", {"why": "zebra crossing", "order": 17})


@pytest.fixture
async def desk(site, smiths):
    rules = [{"tool": name, "tier": 1} for name in ("add_note", "slow_write")]
    return await smiths.desk("shop", tools=["add_note", "slow_write", "refund"], rules=rules)


async def test_a_crash_in_a_teams_approved_call_repeats_nothing(site):
    desk = await site.desk(tools=["add_note", "slow_write"], rules=[{"tool": "add_note", "tier": 1}])
    first = [ToolCall("add_note", {"text": "first"})]
    launch, (one, two) = team(site, first, [ToolCall("slow_write", {"gate": "g"})])
    await site.start()
    turn = await site.ask(desk.room, "ana", launch)
    await desk.press(await desk.card("slow_write"), "ravi", "Approve")
    await entered(site, "g")
    await site.crash()
    await site.start()
    await turn.answered()
    assert [name for name, _ in site.ledger.calls] == ["add_note", "slow_write"] and len(one.requests) == 2
    assert "Outcome unknown" in two.results[0] and await desk.card("Did slow_write run?")
    assert actions(site).count("call.started") == actions(site).count("call.ended") == 3


async def test_two_seats_that_ask_for_the_same_call_share_its_card_and_its_result(site):
    desk = await site.desk(tools=["refund"])
    launch, seats = team(site, *[[support.REFUND, "Refunded."]] * 2, strategy="parallel")
    await site.start()
    turn = await site.ask(desk.room, "ana", launch)
    await site.until(lambda: site.rows(TurnRow, status=TurnStatus.WAITING))
    await desk.press(await desk.card("refund"), "ravi", "Approve")
    await turn.answered()
    assert len(site.calls("refund")) == 1 and [seat.results for seat in seats] == [["refunded order 17"]] * 2


async def test_a_pause_stops_a_composed_tool_between_steps_and_it_goes_on_from_there(site, desk):
    await site.start()
    turn = await site.ask(desk.room, "ana", compose("chore", WRITE, NOTE), USE)
    await entered(site, "g")
    site.cli("pause", "shop")
    site.ledger.released["g"].set()
    await site.until(lambda: site.rows(TurnRow, status=TurnStatus.HELD))
    assert not site.calls("add_note")
    site.cli("resume", "shop")
    await site.service.poll()
    await turn.answered()
    assert [name for name, _ in site.ledger.calls] == ["slow_write", "add_note"]


async def test_a_step_that_was_approved_does_not_run_once_its_tool_is_demoted(site, smiths, desk):
    await site.start()
    turn = await site.ask(desk.room, "ana", compose("chore", NOTE, REFUND), USE)
    card = await desk.card("refund")
    await smiths.cli("demote", (await smiths.cli("list"))[0]["id"])
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    await ends(card, "Cancelled")
    assert not site.calls("refund") and not site.rows(CallRow, result=None)


async def test_a_restore_ends_a_composed_tool_that_was_waiting(site, desk):
    await site.start()
    turn = await site.ask(desk.room, "ana", compose("chore", NOTE, REFUND), USE)
    card = await desk.card("refund")
    approve = card.button("Approve")
    await site.settle()
    await command(site, "backup", str(backup := site.folder / "saved"))
    await site.stop()
    (site.folder / ".seedgate").rename(site.folder / "lost")
    await command(site, "restore", str(backup))
    await site.start()
    await ends(card, "Cancelled")
    await desk.press(card, "ravi", approve)  # from a screen that still shows it
    later = await site.flush(turn)
    assert [name for name, _ in site.ledger.calls] == ["add_note"] and "restored" in later.requests[0].transcript


async def test_an_erasure_ends_a_team_that_was_waiting_and_leaves_none_of_its_words(site):
    desk = await site.desk(tools=["refund"])
    launch, _ = team(site, ["The zebra says so."], [support.REFUND], goal="Refund my zebra.")
    await site.start()
    await site.ask(desk.room, "ana", launch)
    card = await desk.card("refund")
    await site.settle()
    assert b"zebra" in stored(site)
    await command(site, "people", "erase", person(desk.platform, "ana"))
    await site.settle()
    await ends(card, "Cancelled")
    assert b"zebra" not in stored(site) and not site.calls("refund")


async def test_an_erasure_waits_for_a_running_step_and_starts_no_other(site, desk):
    await site.start()
    await site.ask(desk.room, "ana", compose("chore", WRITE, NOTE), USE)
    await entered(site, "g")
    erasure = asyncio.create_task(command(site, "people", "erase", person(desk.platform, "ana")))
    await site.until(lambda: site.rows(TurnRow, stopping=True))
    site.ledger.released["g"].set()
    await site.settle()
    await erasure
    assert not site.calls("add_note") and b"zebra" not in stored(site)


async def test_a_reload_while_a_draft_waits_posts_only_where_its_card_says(site):
    desk = await site.desk()
    job, other = add_job(desk, site, approve=True), desk.platform.room("other")
    await start(site)
    await job.run("The news")
    card = await desk.card("The news")
    desk.seed["schedules"][0]["to"].append(address(other))
    await site.reload()
    await tick(site)
    await desk.press(card, "ravi", "Approve")
    await ends(card, "Posted")
    await site.settle()
    assert (posts(desk.room), posts(other)) == (["The news"], [])


async def test_a_reload_that_asks_for_review_covers_a_draft_that_is_being_written(site):
    desk = await site.desk()
    job = add_job(desk, site)
    await start(site)
    job.script.steps = [hold := Hold("The news")]
    job.command("run")
    await site.service.poll()
    await hold.reached()
    desk.seed["schedules"][0]["approve"] = True
    await site.reload()
    await tick(site, settle=False)
    hold.release()
    await site.settle()
    assert not posts(desk.room) and await desk.card("The news")


async def test_the_card_of_a_draft_whose_seed_was_removed_says_that_it_was_not_posted(site):
    desk = await site.desk()
    site.seed("other")
    job = add_job(desk, site, approve=True)
    await start(site)
    await job.run("The news")
    card = await desk.card("The news")
    del site.seeds["shop"]
    (site.folder / "seeds" / "shop.yaml").unlink()
    await site.reload()
    await desk.press(card, "ravi", "Approve")
    await site.settle()
    assert not posts(desk.room) and site.rows(Approval)[0].outcome == "withheld"


async def test_an_approved_draft_waits_for_its_paused_seed_and_needs_no_budget(site):
    desk = await site.desk()
    job = add_job(desk, site, approve=True)
    await start(site)
    await job.run("The news")
    desk.seed["budget"] = {"tokens_per_day": 1}
    await site.reload()
    site.cli("pause", "shop")
    await desk.press(await desk.card("The news"), "ravi", "Approve")
    await site.settle()
    assert not posts(desk.room)
    site.cli("resume", "shop")
    await site.settle()
    assert posts(desk.room) == ["The news"]


async def test_a_cap_that_is_reached_while_a_team_waits_leaves_no_call_open(site):
    desk = await site.desk(tools=["refund"])
    launch, _ = team(site, [support.REFUND], ["Never asked"])
    await site.start()
    await site.ask(desk.room, "ana", launch)
    card = await desk.card("refund")
    await site.settle()
    desk.seed["budget"], asked = {"tokens_per_day": 1}, len(site.model.requests)
    await site.reload()
    await desk.press(card, "ravi", "Approve")
    await desk.room.expect("refund (done)")
    assert len(site.calls("refund")) == 1 and len(site.model.requests) == asked and not site.rows(CallRow, result=None)


@pytest.mark.parametrize(
    ("platform", "change", "still_runs"),
    [
        ("telegram", {"allow": "telegram:user:7"}, False),
        ("telegram", {"address": "telegram:-100"}, False),
        ("slack", {"allow": None}, True),
    ],
    ids=["no longer allowed", "no longer bound", "a member of the workspace"],
)
async def test_what_someone_scheduled_runs_only_while_they_may_talk_there(site, platform, change, still_runs):
    desk = await site.desk(platform, tools=["schedule_task"], rules=[{"tool": "schedule_task", "tier": 1}])
    binding = {"address": f"{platform}:dm", "allow": person(desk.platform, "ana")}
    desk.seed["channels"], chat = [binding], desk.platform.dm(desk.platform.user("ana"))
    await start(site)
    task = site.director.script("Today's figures")
    await finished(site, chat, "ana", ToolCall("schedule_task", {"prompt": task.tag, "cron": "0 9 * * *"}))
    desk.seed["channels"] = [{key: value for key, value in (binding | change).items() if value}]
    await site.reload()
    await tick(site, next_run(site))
    assert ("Today's figures" in posts(chat), bool(task.requests)) == (still_runs, still_runs)
    assert still_runs or "no longer talk" in desk.reviews.replies[-1].text


def next_run(site):
    return site.rows(Schedule)[0].due_at - site.clock.now()
