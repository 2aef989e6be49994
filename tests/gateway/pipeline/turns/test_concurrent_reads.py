"""A step's neighbouring reads run at the same time."""

from gateway.storage.db.tables import CallRow, TurnRow
from tests.fakes import ToolCall

TOOLS = ["slow_read", "slow_write", "read_page", "report", "add_note"]


def reads(*gates):
    return [ToolCall("slow_read", {"gate": gate}, f"call_{gate}") for gate in gates]


async def start(site, *rules):
    desk = await site.desk("telegram", tools=TOOLS, rules=list(rules))
    await site.start()
    return desk


async def started(site, count):
    """The gates that have been reached, once there are `count` and the store has nothing more to do."""
    await site.until(lambda: len(site.ledger.calls) >= count)
    for _ in range(3):
        await site.runtime.store.write(lambda tx: None)
    assert len(site.rows(CallRow)) <= count + 1
    return "".join(arguments["gate"] for _, arguments in site.ledger.calls)


def release(site, gates):
    for gate in gates:
        site.ledger.released[gate].set()


async def test_eight_run_at_once_and_their_results_keep_their_order(site):
    desk = await start(site)
    turn = await site.ask(desk.room, "ana", reads(*"abcdefghij"))
    assert await started(site, 8) == "abcdefgh"
    release(site, "h")
    assert await started(site, 9) == "abcdefghi"
    release(site, "jigfedcba")
    await turn.answered()
    assert [result.id for result in turn.requests[-1].tool_results] == [f"call_{gate}" for gate in "abcdefghij"]


async def test_a_write_runs_alone(site):
    desk = await start(site, {"tool": "slow_write", "tier": 1})
    turn = await site.ask(desk.room, "ana", [*reads(*"ab"), ToolCall("slow_write", {"gate": "w"}), *reads(*"cd")])
    for released, expected in (("", "ab"), ("b", "ab"), ("a", "abw"), ("w", "abwcd")):
        release(site, released)
        assert await started(site, len(expected)) == expected
    release(site, "cd")
    await turn.answered()


async def test_no_read_overtakes_one_that_waits_for_approval(site):
    desk = await start(site, {"tool": "report", "tier": 3})
    turn = await site.ask(desk.room, "ana", [*reads(*"ab"), ToolCall("report", {"characters": 5}), *reads("c")])
    card = await desk.card()
    assert await started(site, 2) == "ab"
    await desk.press(card, "ravi", "Approve")  # before the turn has been put down
    release(site, "abc")
    await turn.answered()
    assert turn.results == ["read finished", "read finished", "lorem", "read finished"]


async def test_a_read_is_guarded_as_of_its_steps_start_and_the_next_steps_is_not(site):
    desk = await start(site, {"tool": "add_note", "tier": 1, "allow_untrusted": True})
    a, b, c, d = (ToolCall("read_page", {"name": name}) for name in "abcd")
    await site.ask(desk.room, "ana", [a, b, ToolCall("add_note", {"text": "x"}), c], d)
    await desk.card("untrusted")
    assert sorted(call["name"] for call in site.calls("read_page")) == ["a", "b", "c"]


async def test_after_a_crash_only_the_unfinished_reads_run_again(site):
    desk = await start(site)
    turn = await site.ask(desk.room, "ana", reads(*"abc"))
    release(site, "b")
    await started(site, 3)
    await site.until(lambda: any(row.result for row in site.rows(CallRow)))
    await site.crash()
    release(site, "ac")
    await site.start()
    await site.advance(60)
    await turn.answered()
    assert await started(site, 5) == "abcac" and turn.results == ["read finished"] * 3


async def test_a_stop_lets_running_reads_finish_and_starts_no_more(site):
    desk = await start(site)
    await site.ask(desk.room, "ana", reads(*"abcdefghi"))
    await started(site, 8)
    await desk.room.command(desk.platform.user("ana"), "stop")
    await site.until(lambda: site.rows(TurnRow, stopping=True))
    release(site, "abcdefghi")
    await site.settle()
    assert [row.result.text for row in site.rows(CallRow)] == ["read finished"] * 8
