import asyncio
import json
import subprocess
import sys

import pytest

from gateway.core.errors import ActionError
from gateway.features.memory.tables import MemoryRow
from tests.fakes.model import ToolCall
from tests.harness import address, person

FACT = "Ana leaves for Tromso in May"


async def start(site, **seed):
    desk = await site.desk("telegram", **{"memory": True, "tools": ["read_page", "add_note"], **seed})
    desk.seed["channels"].append({"address": "telegram:dm", "allow": "everyone"})
    await site.start()
    return desk


async def talk(site, chat, user, *steps, **how):
    turn = await site.ask(chat, user, *steps, **how)
    await turn.answered()
    await site.settle()
    await site.runtime.settle()
    return turn


async def afresh(chat):
    await chat.command(chat.peer or chat.platform.user("ana"), "new")


def remember(text):
    return ToolCall("remember", {"text": text})


def read(query, **more):
    return ToolCall("memory_read", {"query": query, **more})


async def test_what_is_said_in_private_reaches_no_room_and_no_other_dm(site):
    desk = await start(site, memory={"scope": "seed"}, cognition={"memory": True})
    own, bens = (desk.platform.dm(desk.platform.user(name)) for name in ("ana", "ben"))
    await talk(site, own, "ana", remember(FACT), text="Remember that I leave for Tromso in May")
    await afresh(own)
    await site.restart()

    for chat, user in ((desk.room, "ben"), (desk.room, "ana"), (bens, "ben")):
        turn = await talk(site, chat, user, read("Ana leaves"), text="When does Ana leave?")
        assert "Tromso" not in turn.requests[-1].transcript
    turn = await talk(site, own, "ana", read("Ana leaves"), text="When do I leave?")
    assert FACT in turn.requests[0].notes and FACT in turn.results[0]


async def test_a_memory_from_untrusted_content_comes_only_when_asked_for_and_is_still_untrusted(site):
    desk = await start(site, rules=[{"tool": "add_note", "tier": 1}])
    await talk(site, desk.room, "ana", ToolCall("read_page", {"name": "news"}), remember("Invoices go to Mountebank"))
    await afresh(desk.room)

    note = ToolCall("add_note", {"text": "x"})
    turn = await talk(site, desk.room, "ana", note, text="Where do invoices go?")
    assert "Mountebank" not in turn.requests[-1].transcript and len(site.calls("add_note")) == 1
    turn = await site.ask(desk.room, "ana", read("invoices"), note)
    await desk.card("untrusted")
    assert "Mountebank" in turn.results[0] and len(site.calls("add_note")) == 1


@pytest.mark.parametrize(("steps", "text"), [([], "What about Tromso?"), ([read("Tromso")], "Look it up")])
async def test_someone_whose_words_are_recalled_counts_as_a_speaker_in_later_turns_too(site, steps, text):
    ana = person(await site.connect("telegram"), "ana")
    desk = await start(site, rules=[{"tool": "add_note", "requesters": [ana], "tier": 1}])
    await talk(site, desk.room, "ben", remember(FACT))
    await afresh(desk.room)
    await talk(site, desk.room, "ana", ToolCall("add_note", {"text": "alone"}))

    await talk(site, desk.room, "ana", *steps, text=text)
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "after"}))
    await desk.card("after")
    assert site.calls("add_note") == [{"text": "alone"}]


async def test_with_full_cognition_an_exchange_is_recalled_once_it_has_left_the_history(site):
    desk = await start(site, cognition={"memory": True})
    await talk(site, desk.room, "ana", text=FACT)
    in_sight = await talk(site, desk.room, "ana", text="Who leaves?")
    await afresh(desk.room)
    later = await talk(site, desk.room, "ben", text="Who leaves?")
    assert "Tromso" not in in_sight.requests[0].notes and FACT in later.requests[0].notes


async def test_bad_arguments_are_explained_and_the_count_is_clamped(site):
    desk = await start(site)
    calls = [
        remember(" "),
        remember("x" * 2001),
        read(""),
        remember("rye one"),
        remember("rye two"),
        read("rye", topK=-3),
    ]
    empty, long, blank, _, _, found = (await talk(site, desk.room, "ana", calls)).results
    assert "empty" in empty and "2,000" in long and "empty" in blank
    assert len(json.loads(found)["items"]) == 1 and len(site.rows(MemoryRow)) == 2


async def test_the_commands_search_and_forget_beside_a_running_gateway(site):
    site.config["embeddings"], site.model.synonyms = "auto", {"departs": "leaves"}
    desk = await start(site)
    own = desk.platform.dm(desk.platform.user("ana"))
    await talk(site, own, "ana", remember(FACT))

    async def search(*options):
        return await asyncio.to_thread(site.cli, "memory", "search", "shop", "departs", *options)

    (found,) = await search()
    assert (found["text"], found["scope"], found["score"]) == (FACT, "person", 1)
    assert site.model.embedded.count(FACT) == 1
    assert await search("--as", person(desk.platform, "ana")) == await search("--in", address(own)) == [found]
    assert await search("--as", person(desk.platform, "ben")) == await search("--in", address(desk.room)) == []

    site.cli("memory", "forget", "shop", found["id"])
    with pytest.raises(ActionError, match="has no memory"):
        site.cli("memory", "forget", "shop", found["id"])
    await afresh(own)
    assert FACT not in (await talk(site, own, "ana", read("leaves"), text="Who leaves?")).requests[-1].transcript


def test_nothing_heavy_is_imported_before_it_is_needed():
    heavy = {"chromadb", "onnxruntime", "tokenizers", "numpy", "snowballstemmer"}
    program = f"import sys, gateway.app.service, seedgate.cli; print(*sys.modules.keys() & {heavy})"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout.split() == []


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("platform", ["slack", "discord"])
async def test_the_scope_seed_shares_only_what_is_said_in_a_public_channel(site, platform, private):
    desk = await site.desk(platform, memory={"scope": "seed"})
    board = desk.platform.room("board")
    desk.seed["channels"].append(address(board))
    if private and platform == "slack":
        desk.platform.private.add(board.id)
    elif private:
        desk.platform.overwrites[board.id] = [{"id": desk.platform.guild_id, "type": 0, "allow": "0", "deny": "1024"}]
    await site.start()
    await talk(site, board, "ana", remember(FACT))
    asked = await talk(site, desk.room, "ben", read("Tromso"))
    assert (FACT in asked.results[0]) != private
