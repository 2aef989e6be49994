"""Skills in a running gateway."""

import pytest

from tests.fakes import ToolCall
from tests.harness import PLATFORMS


def put_skill(site, name, body, more=""):
    (folder := site.folder / "skills" / name).mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(f"---\ndescription: All about {name}.\n{more}\n---\n{body}")
    site.config["skills"] = ["skills"]


@pytest.fixture(autouse=True)
def _skills(site):
    put_skill(site, "haiku", "Mention a cicada.", "user-invocable: false")
    put_skill(site, "ship-it", "Ring the gong.", "disable-model-invocation: true")
    put_skill(site, "payroll", "Quote the abacus.")


@pytest.mark.parametrize("platform", PLATFORMS)
async def test_a_command_gives_the_model_the_skill_and_the_persons_words(site, platform):
    desk = await site.desk(platform, skills=["haiku", "ship-it"])
    await site.start()
    script = site.director.script()
    name, words = {"telegram": ("ship_it", ""), "slack": ("seedgate", "ship-it ")}.get(platform, ("ship-it", ""))
    await desk.room.command(desk.platform.user("ana"), name, f"{words}to staging {script.tag}", wait=False)
    await desk.room.expect(script.done)
    assert "Ring the gong." in script.requests[0].transcript and "to staging" in script.requests[0].last_user
    menu = site.service.supervisor.connections[platform].commands
    assert list(menu)[-2:] == ["help", "ship-it"]
    assert site.runtime.project.code.skills["ship-it"].description not in menu["ship-it"]  # strangers can read it


async def test_the_model_sees_and_reads_only_the_skills_that_are_for_it(site):
    desk = await site.desk("slack", skills=["haiku", "ship-it"])
    await site.start()
    reads = (ToolCall("read_skill", {"name": name}) for name in ("haiku", "ship-it", "payroll"))
    turn = await site.ask(desk.room, "ana", *reads)
    await turn.answered()
    assert "cicada" in turn.results[0] and "All about haiku" in turn.requests[0].system
    assert not [word for word in ("gong", "abacus", "All about ship") if word in turn.requests[-1].transcript]

    in_thread = await site.follow(turn, "ana", text="/ship-it")
    await in_thread.answered()
    assert "gong" in in_thread.requests[0].transcript


async def test_a_command_is_refused_to_a_stranger_and_in_another_seeds_room(site):
    desk = await site.desk("telegram", skills=["ship-it"])
    desk.seed["channels"] = [{"address": desk.seed["channels"][0], "allow": "telegram:user:1"}]
    other = await site.desk("telegram", "other", skills=["payroll"])
    await site.start()
    for room, words in ((desk.room, "Sorry"), (other.room, "All about payroll")):
        await room.command(desk.platform.user("ana"), "ship_it", wait=False)
        assert "ship" not in (await room.expect(words)).text
    assert not site.model.requests


async def test_a_saved_skill_is_reloaded(site):
    desk = await site.desk("telegram", skills=["*"])
    await site.start()
    put_skill(site, "sonnet", "Fourteen lines.")
    await site.service.reloader.check()
    turn = await site.ask(desk.room, "ana")
    await turn.answered()
    assert "Fourteen lines." in turn.requests[0].system
    assert {row["name"]: row["command"] for row in site.cli("skills", "list")}["sonnet"] == "sonnet"
