"""Each project of docs/getting-started/recipes.md, from the request to the call or the post."""

import os
import sys
from pathlib import Path

import pytest
import yaml

from tests.fakes import ToolCall
from tests.manual import examples, put
from tests.seedgate.cli.invoking import seedgate

__all__ = ["seedgate"]


def recipes():
    """The files of each, by the name of its seed. A recipe begins with its gateway.yaml."""
    found = []
    for example in examples("yaml", "python", "text", pages=["recipes"]):
        if example.file == "gateway.yaml":
            found.append({})
        if example.file:
            found[-1][example.file] = example.text
    return {Path(name).stem: files for files in found for name in files if name.startswith("seeds/")}


async def follow(site, recipe, platform, ids):
    """Change only what a reader has to: the ids, the account's tokens and the model."""
    for name, text in recipes()[recipe].items():
        for written, actual in ids.items():
            text = text.replace(written, actual)
        put(site.folder, name, text)
    written = yaml.safe_load((site.folder / "gateway.yaml").read_text())
    written["accounts"][platform.name] |= platform.settings
    site.config |= written
    await site.start()
    assert not site.runtime.project.warnings


async def card_in(chat):
    return await chat.expect(lambda message: message.buttons, 30)


def test_every_recipe_is_tried_below():
    """The last has only its scenarios, since its bridge is no dependency of the project's."""
    assert list(recipes()) == ["helpdesk", "support", "oncall", "digest", "orders"]


@pytest.mark.parametrize("recipe", recipes())
def test_its_scenarios_pass_as_written_with_no_token(recipe, tmp_path, seedgate):
    for name, text in recipes()[recipe].items():
        put(tmp_path, name, text)
    result = seedgate("test", "-c", str(tmp_path / "gateway.yaml"))
    assert result.code == 0, result.out + result.err


def test_the_keys_for_git_and_files_fit_the_on_call_recipe(tmp_path, seedgate):
    files = recipes()["oncall"]
    gateway, seed = (yaml.safe_load(files[name]) for name in ("gateway.yaml", "seeds/oncall.yaml"))
    servers, keys = (
        each.text.replace("/srv/site", str(tmp_path)) for each in examples("yaml", pages=["recipes"]) if not each.file
    )
    gateway["tools"]["mcp"] |= yaml.safe_load(servers)["tools"]["mcp"]
    put(tmp_path, "gateway.yaml", yaml.safe_dump(gateway))
    put(tmp_path, "seeds/oncall.yaml", yaml.safe_dump(seed | yaml.safe_load(keys)))
    result = seedgate("check", "--offline", "-c", str(tmp_path / "gateway.yaml"))
    assert result.code == 0 and "MCP servers: files, git, ops." in result.out, result.err


async def test_a_large_refund_runs_after_two_people_other_than_its_requester_approve(site):
    slack = await site.connect("slack")
    ana, ravi, mei = map(slack.user, ("ana", "ravi", "mei"))
    support, finance = slack.room("support"), slack.room("finance")
    ids = {"U012AB": ana.id, "U0777": ravi.id, "U0888": mei.id, "C0SUPPORT": support.id, "C0FINANCE": finance.id}
    staff = slack.room("staff")
    await follow(site, "support", slack, ids | {"C0STAFF": staff.id})

    turn = await site.ask(support, ana, ToolCall("refund", {"order": 1001, "amount": 80}))
    card = await card_in(finance)
    assert "Refund $80.00 on order 1001" in card.text
    await card.click(ana, "Approve")
    await card.click(ravi, "Approve")
    await site.settle()
    assert [request["status"] for request in site.cli("approvals", "list")] == ["pending"]

    await card.click(mei, "Approve")
    await turn.answered()
    assert turn.results == ["Refunded $80.00 on order 1001."]

    await site.follow(turn, ana, ToolCall("hand_off", {"reason": "She asks for a person"}))
    handed_over = await card_in(staff)
    await site.settle()  # until the gateway has stored the id of its card
    await staff.say(mei, "Mei here, how can I help?", thread=handed_over)
    await support.expect("Mei here, how can I help?")


async def test_the_helper_reads_freely_and_restarts_once_the_role_approves(site, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # as `activate` does
    discord = await site.connect("discord")
    room, engineer = discord.room("oncall"), discord.user("ravi", roles=["oncall"])
    ids = {"900000000000000001": room.id, "900000000000000002": discord.role("oncall")}
    await follow(site, "oncall", discord, ids)

    billing = {"service": "billing"}
    steps = ToolCall("ops_get_status"), ToolCall("ops_get_logs", billing), ToolCall("ops_restart", billing)
    turn = await site.ask(room, "ana", *steps, ToolCall("ops_restart", {"service": "api"}))
    card = await card_in(room)
    assert "ops_restart" in card.text and "Out of memory." in turn.results[1]

    await card.click(engineer, "Allow for this task")
    await turn.answered()
    assert "Restarted billing." in turn.results[2] and "Restarted api." in turn.results[3]


async def test_the_digest_is_posted_once_the_editor_approves(site):
    telegram = await site.connect("telegram")
    editor, group = telegram.user("rosa"), telegram.room("team")
    await follow(site, "digest", telegram, {"user:501": f"user:{editor.id}", "-1001234567890": group.id})
    await telegram.dm(editor).command(editor, "start")

    site.model.behaviour = lambda asked: asked.tool_results[0].text if asked.tool_results else ToolCall("open_tickets")
    site.cli("schedules", "run", "digest", "daily")
    await site.settle()
    card = await card_in(telegram.dm(editor))
    assert "The lamp arrived broken" in card.text and not group.replies

    await card.click(editor, "Approve")
    await group.expect("The lamp arrived broken")


async def test_the_help_desk_is_shown_the_handbook_with_its_link_and_keeps_it_for_a_follow_up(site):
    slack = await site.connect("slack")
    room = slack.room("help")
    await follow(site, "helpdesk", slack, {"C0HELP": room.id})
    await site.runtime.settle()

    thread = await room.open_thread(slack.user("ana"))
    for question in ("How do I install the VPN?", "Even abroad?"):
        turn = await site.ask(room, "ana", text=question, thread=thread)
        await turn.answered()
        assert "[From handbook/it/vpn.md, <https://wiki.example.org/it/vpn.md>]" in turn.requests[0].transcript
