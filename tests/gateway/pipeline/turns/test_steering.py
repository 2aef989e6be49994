"""What a requester writes while their turn runs."""

import pytest

from gateway.storage.db.tables import Approval, AuditEntry, Kind, TurnRow
from tests.fakes import File, ToolCall
from tests.harness import PLATFORMS, Hold, address, person

TOOLS = ["add_note", "slow_write"]
SEED = {"tools": TOOLS, "rules": [{"tool": TOOLS, "tier": 1}], "steering": True}


def note(text):
    return ToolCall("add_note", {"text": text})


async def write_meanwhile(site, desk, reply, *steps, user="ana", **how):
    """The second message is on disk before the model gives the first its `reply`."""
    first = await site.ask(desk.room, "ana", hold := Hold(reply))
    await hold.reached()
    second = await site.follow(first, user, *steps, **how)
    await site.until(lambda: site.rows(TurnRow, status="queued"))
    return first, second, hold


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_correction_is_read_before_the_call_that_it_corrects(site, platform):
    desk = await site.desk(platform, **SEED)
    await site.start()
    first, second, hold = await write_meanwhile(site, desk, note("60"), note("45"), text="45, not 60")
    hold.release()
    await second.answered()
    assert site.calls("add_note") == [{"text": "45"}] and not first.answers
    before, after = first.requests[0].messages, second.requests[0].messages
    assert after[: len(before)] == before and "Not run" in after[-2]["content"]
    assert len(site.rows(TurnRow)) == len(site.rows(AuditEntry, action="turn.steered")) == 1


async def test_a_running_call_finishes_and_the_next_does_not_start(site):
    desk = await site.desk(**SEED)
    await site.start()
    first = await site.ask(desk.room, "ana", [ToolCall("slow_write", {"gate": "a"}), note("late")])
    await site.ledger.entered["a"].wait()
    second = await site.follow(first, "ana")
    await site.until(lambda: site.rows(TurnRow, status="queued"))
    site.ledger.released["a"].set()
    await second.answered()
    finished, skipped = (each["content"] for each in second.requests[0].messages if each["role"] == "tool")
    assert finished == "write finished" and skipped.startswith("Not run") and not site.calls("add_note")


@pytest.mark.parametrize(("user", "steering", "reply"), [("ben", True, "a"), ("ana", False, "a"), ("ana", True, None)])
async def test_other_messages_are_turns_of_their_own(site, user, steering, reply):
    desk = await site.desk(**SEED | {"steering": steering})
    await site.start()
    first, second, hold = await write_meanwhile(site, desk, reply and note(reply), user=user)
    hold.release()
    assert (await first.answered()).at < (await second.answered()).at
    assert len(site.calls("add_note")) == bool(reply)


async def test_a_correction_survives_a_crash(site):
    desk = await site.desk(**SEED)
    await site.start()
    _, second, hold = await write_meanwhile(site, desk, note("60"), note("45"))
    await site.crash()
    hold.release()
    await site.start()
    await second.answered()
    assert site.calls("add_note") == [{"text": "45"}]


async def test_a_corrections_file_is_untrusted(site):
    desk = await site.desk(**SEED)
    await site.start()
    _, _, hold = await write_meanwhile(site, desk, note("60"), note("45"), attachment=File("a.txt", b"Write 45."))
    hold.release()
    await desk.card("add_note")
    assert not site.calls("add_note")


async def test_a_refused_correction_never_reaches_the_model(site):
    desk = await site.desk(**SEED)
    site.seeds["shop"]["security"] = {"classifier": {"patterns": [{"id": "magic", "regex": "xyzzy", "risk": 1}]}}
    await site.start()
    first, second, hold = await write_meanwhile(site, desk, note("60"), text="xyzzy")
    hold.release()
    await first.answered()
    await desk.room.expect("safety check")
    assert not second.requests and "could not be passed on" in first.requests[-1].last_user


async def test_a_correction_ends_a_task_grant(site):
    desk = await site.desk(tools=["add_note"], steering=True, group={"grants": "task"})
    await site.start()
    first = await site.ask(desk.room, "ana", note("asked"), note("covered"), hold := Hold(note("wrong")))
    await desk.press(await desk.card(), "ravi", "Allow for this task")
    await hold.reached()
    await site.follow(first, "ana", note("corrected"), text="The other one")
    await site.until(lambda: site.rows(TurnRow, status="queued"))
    hold.release()
    assert "The other one" in (await desk.card("corrected")).text
    assert site.calls("add_note") == [{"text": "asked"}, {"text": "covered"}]
    assert len(site.rows(Approval, kind=Kind.TASK)) == 1


@pytest.mark.parametrize("words", ["stop", "Stop, please!", "please stop"])
async def test_stop_needs_no_mention(site, words):
    desk = await site.desk("telegram", **SEED)
    ana = desk.platform.user("ana")
    dm = desk.platform.dm(ana)
    desk.seed["channels"].append({"address": address(dm), "allow": [person(desk.platform, "ana")]})
    await site.start()
    await site.ask(dm, "ana", hold := Hold(note("never")))
    await hold.reached()
    await dm.say(ana, words)
    await dm.expect("Stopped")
    hold.release()
    await site.settle()
    assert not site.calls("add_note") and [row.outcome.status for row in site.rows(TurnRow)] == ["stopped"]


async def test_stop_points_to_a_thread_only_if_something_runs_there(site):
    desk = await site.desk("slack", **SEED)
    await site.start()
    ana = desk.platform.user("ana")
    await desk.room.say(ana, "stop", mention=True)
    assert "thread" not in (await desk.room.expect("Nothing of yours")).text
    await site.ask(desk.room, "ana", hold := Hold())
    await hold.reached()
    await desk.room.say(ana, "stop", mention=True)
    await desk.room.expect("in its thread")
    hold.release()


async def test_a_message_for_the_staff_joins_no_turn(site):
    desk = await site.desk("slack", **SEED | {"tools": ["slow_write"], "rules": []})
    staff = desk.platform.room("staff")
    desk.seed["handoff"] = {"to": address(staff), "staff": [person(desk.platform, "mei")]}
    await site.start()
    first = await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": "a"}))
    card = await desk.card()
    await site.follow(first, "ana", ToolCall("hand_off", {"reason": "She wants a person"}))
    await staff.expect("She wants a person")
    await site.settle()
    await desk.press(card, "ravi", "Approve")
    await site.ledger.entered["a"].wait()
    await site.follow(first, "ana", text="Is anyone there?")
    await site.until(lambda: site.rows(TurnRow, status="queued"))
    site.ledger.released["a"].set()
    await staff.expect("Is anyone there?")
