"""A conversation's prompt only grows, and what may no longer be seen leaves it all the same."""

import json
from itertools import pairwise

import pytest

from gateway.features.memory.tables import MemoryRow
from gateway.storage.db.tables import TurnRow
from gateway.storage.queue import turns
from tests.fakes import Claude, ToolCall

FACT = "The key is under the heron"
LOOK_UP = ToolCall("lookup_order", {"order": 1})


async def talk(site, room, *steps, user="ana", text="please"):
    turn = await site.ask(room, user, *steps, text=text)
    await turn.answered()
    await site.settle()
    await site.advance(60)
    return turn.requests[0]


def breaks(requests):
    """How many of the requests do not begin with the one before."""
    return sum(new.messages[: len(old.messages)] != old.messages for old, new in pairwise(requests))


@pytest.fixture
async def recalling(site):
    """A room whose conversation has been shown a memory and a passage."""
    (site.folder / "docs").mkdir()
    (site.folder / "docs/keys.md").write_text("A lost key costs nine pounds.")
    site.config["embeddings"] = "off"
    desk = await site.desk("telegram", memory=True, knowledge=["../docs"], tools=["lookup_order"])
    desk.seed["personality"] = {"preset": "customer-support"}
    await site.start()
    await talk(site, desk.room, ToolCall("remember", {"text": FACT}))
    await desk.room.command(desk.platform.user("ana"), "new")
    site.model.requests.clear()
    request = await talk(site, desk.room, text="Where is the key?")
    assert FACT in request.notes and "nine pounds" in request.notes
    return desk


async def test_each_request_begins_with_the_last_and_repeats_nothing(site, recalling):
    def a_minute_passes(request):
        site.clock.advance(60)
        return LOOK_UP

    site.config["model"]["timeout"] = 600
    await site.reload()
    await talk(site, recalling.room, a_minute_passes, user="ben", text="Thanks")
    await site.restart()
    last = await talk(site, recalling.room, text="And the key?")
    assert breaks(site.model.requests) == 0
    assert [last.notes.count(text) for text in ("The time is", FACT, "nine pounds", "Your tone")] == [3, 1, 1, 1]


async def test_a_turn_stores_no_copy_of_a_memory_so_forgetting_it_is_enough(site, recalling):
    assert "heron" not in max(site.rows(TurnRow), key=lambda row: row.position).turn.model_dump_json()
    (memory,) = site.rows(MemoryRow)
    site.cli("memory", "forget", "shop", memory.id)
    request = await talk(site, recalling.room, text="Thanks")
    assert "heron" not in request.transcript and "nine pounds" in request.notes


async def test_what_a_seed_may_no_longer_read_leaves_the_conversation(site, recalling):
    recalling.seed["memory"] = {"scope": "conversation"}
    del recalling.seed["knowledge"]
    await site.reload()
    request = await talk(site, recalling.room, text="Thanks")
    assert "heron" not in request.transcript and "nine pounds" not in request.transcript


async def test_a_long_history_loses_its_oldest_turns_many_at_a_time(site, monkeypatch):
    monkeypatch.setattr(turns, "REMEMBERED_TURNS", 4)
    monkeypatch.setattr(turns, "DROPPED_AT_ONCE", 4)
    desk = await site.desk("telegram")
    await site.start()
    requests = [await talk(site, desk.room) for _ in range(14)]
    assert breaks(requests) == 2 and min(len(request.messages) for request in requests[4:]) >= 2 + 2 * 4


# Claude


@pytest.fixture
async def claude(site):
    async with Claude() as claude:
        claude.behaviour, site.config["model"] = site.director, claude.settings
        yield claude


@pytest.mark.parametrize("stream", [True, False])
async def test_claude_keeps_its_thinking_and_reads_each_earlier_request_from_its_cache(site, claude, stream):
    desk = await site.desk("telegram", tools=["lookup_order"], stream=stream)
    await site.start()
    for steps in ([], [[LOOK_UP] * 12], []):  # more blocks than Claude looks back over
        await talk(site, desk.room, *steps)
    assert [reading.thoughts for reading in claude.readings] == [0, 1, 2, 3] and not claude.violations
    assert all(new.cached == old.characters for old, new in pairwise(claude.readings))


async def test_claude_goes_on_after_an_approval_and_after_new_tools(site, claude):
    desk = await site.desk("telegram", tools=["refund"])
    await site.start()
    await talk(site, desk.room)
    waiting = await site.ask(desk.room, "ana", ToolCall("refund", {"order": 1, "amount": 5}))
    card = await desk.card()
    await talk(site, desk.room, user="ben")
    await desk.press(card, "ravi", "Approve")
    await waiting.answered()
    desk.seed["tools"].append("lookup_order")
    await site.reload()
    await talk(site, desk.room)
    await talk(site, desk.room)
    assert [reading.thoughts for reading in claude.readings[-2:]] == [0, 1] and not claude.violations


async def test_thinking_that_an_earlier_version_stored_is_not_sent(site, claude):
    desk = await site.desk("telegram")
    await site.start()
    await talk(site, desk.room)
    (row,) = site.rows(TurnRow)
    question, answer = row.turn.items
    del answer.message["bound_to"]
    as_stored = row.turn.replace(items=(question.model_copy(update={"notes": ()}), answer))
    await site.runtime.store.write(lambda tx: tx.update(TurnRow, {"id": row.id}, turn=as_stored))
    await talk(site, desk.room)
    assert claude.readings[-1].thoughts == 0 and not claude.violations


async def test_thinking_that_claude_refuses_all_the_same_is_dropped(site, claude):
    desk = await site.desk("telegram")
    await site.start()
    await talk(site, desk.room)
    claude.secret = "another account's"
    await talk(site, desk.room)
    assert len(claude.violations) == 1 and claude.readings[-1].thoughts == 0
    await talk(site, desk.room)
    assert len(claude.violations) == 1 and claude.readings[-1].thoughts == 1


async def test_a_fallback_is_sent_nothing_of_claudes_thinking(site, claude):
    desk = await site.desk("telegram", models={"fallback": [site.model.settings]}, stream=False)
    await site.start()
    await talk(site, desk.room)
    claude.down = True
    request = await talk(site, desk.room)
    assert request.model == "fake" and not any(word in json.dumps(request.raw) for word in ("Hmm", "bound_to"))
    claude.down = False
    await talk(site, desk.room)
    assert claude.readings[-1].thoughts == 1 and not claude.violations
