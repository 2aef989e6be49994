"""Discovery in a running gateway."""

import asyncio
import io
import json
from types import SimpleNamespace

import pytest

from tests.fakes import ToolCall
from tests.gateway.features.discovery.office import DESCRIPTIONS
from tests.harness import person

WEATHER = "What will the weather be like in Lisbon next Sunday morning?"
META = "discover_capabilities"


@pytest.fixture
async def desk(site):
    site.config["tools"]["modules"] = ["tests.gateway.features.discovery.office"]
    site.config["embeddings"] = "off"
    return await site.desk("telegram", tools=list(DESCRIPTIONS))


async def requests_for(site, desk, text, *steps):
    turn = await site.ask(desk.room, "ana", *steps, text=text)
    await turn.answered()
    return turn.requests


async def afresh(site, desk, text):
    await desk.room.command(desk.platform.user("ana"), "new")
    return await requests_for(site, desk, text)


async def test_it_turns_itself_on_above_twenty_tools(site, desk):
    await site.start()
    (request,) = await requests_for(site, desk, WEATHER)
    assert request.tools == [META, "forecast"] and "other tools (21)" in request.notes
    desk.seed["tools"].pop()
    await site.reload()
    (request,) = await requests_for(site, desk, WEATHER)
    assert request.tools == desk.seed["tools"] and "other tools" not in request.transcript


async def test_a_discovered_tool_is_offered_from_the_next_step_and_in_a_follow_up(site, desk):
    await site.start()
    steps = ToolCall(META, {"query": "book a room", "category": "other tools"}), ToolCall("bookRoom")
    before, after, _ = await requests_for(site, desk, WEATHER, *steps)
    assert "bookRoom" not in before.tools and "bookRoom" in after.tools
    (again,) = await requests_for(site, desk, "do it again")
    assert set(again.tools) == {META, "forecast", "bookRoom"}


async def test_a_new_subject_appends_its_tools_until_there_are_too_many(site, desk, monkeypatch):
    monkeypatch.setattr("gateway.features.discovery.selection.MOST_LOADED", 3)
    await site.start()
    texts = WEATHER, "Please translate it", "Thanks", WEATHER, "Destroy it"
    requests = [request for text in texts for request in await requests_for(site, desk, text)]
    assert [request.tools[1:] for request in requests[:4]] == [["forecast"], *[["forecast", "translate"]] * 3]
    assert requests[3].notes.count("- forecast (") == requests[3].notes.count("By category") == 1
    assert "shred" in requests[4].tools and "translate" not in requests[4].tools


async def test_a_tool_that_was_loaded_for_one_person_is_hidden_from_one_who_is_denied_it(site, desk):
    desk.seed["rules"] = [{"tool": "forecast", "requesters": [person(desk.platform, "ben")], "tier": "deny"}]
    await site.start()
    await requests_for(site, desk, WEATHER)
    await (bens := await site.ask(desk.room, "ben", text=WEATHER)).answered()
    assert "forecast" not in json.dumps(bens.requests[0].raw)
    assert "forecast" in (await requests_for(site, desk, "Thanks"))[0].tools


async def test_what_a_rule_always_denies_is_never_offered(site, desk):
    site.config["rules"] = [{"tool": "shred", "tier": "deny"}]
    desk.seed["rules"] = [{"tool": "translate", "when": {"request": "x"}, "tier": "deny"}]
    await site.start()
    first, last = await requests_for(site, desk, "destroy or translate it", ToolCall(META, {"query": "destroy"}))
    assert first.tools == last.tools == [META, "translate"]
    assert "shred" not in last.transcript and json.loads(last.tool_results[0].text)["capabilities"] == []


async def test_it_finds_by_meaning_and_outlives_the_embeddings(site, desk):
    site.config["embeddings"] = site.model.settings | {"name": "openai/text-embedding-3-small"}
    site.model.synonyms = {"rain": "weather"}
    await site.start()
    (request,) = await requests_for(site, desk, "rain")
    assert request.tools[1] == "forecast"
    assert len(site.model.embedded) == 3 * len(DESCRIPTIONS) + 1
    site.model.dimensions = 512  # another model, under the same name
    (by_keyword,) = await afresh(site, desk, "rain")
    (embedded_again,) = await afresh(site, desk, "rain")
    assert by_keyword.tools == [META] and embedded_again.tools[1] == "forecast"
    site.model.dimensions = None
    (request,) = await afresh(site, desk, "Please translate this long letter from my Spanish uncle")
    assert request.tools == [META, "translate"]


async def test_a_matching_skill_comes_in_full_and_an_opened_one_brings_its_tools(site, desk):
    heads = {"picnic": "requires_tools: [forecast]", "tidy": "requires_tools: [shred]", **dict.fromkeys("wxyz", "")}
    for name, head in heads.items():
        (folder := site.folder / "skills" / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(f"---\ndescription: For a {name}.\n{head}\n---\nThe {name} steps.")
    site.config["skills"], desk.seed["skills"] = ["skills"], ["*"]
    await site.start()
    first, last = await requests_for(site, desk, "plan a picnic", ToolCall("read_skill", {"name": "tidy"}))
    assert "The picnic steps." in first.notes and "The tidy steps." not in first.notes
    assert set(first.tools) == {META, "read_skill", "forecast"} and "shred" in last.tools


async def test_tools_search_answers_each_line(site, desk, monkeypatch):
    site.write()
    lines = io.BytesIO("\ufeffweather\r\n\r\nbook a room\r\n".encode())
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=lines, isatty=lambda: False))
    assert await asyncio.to_thread(site.cli, "tools", "search", "shop") == [["forecast"], [], ["bookRoom"]]
