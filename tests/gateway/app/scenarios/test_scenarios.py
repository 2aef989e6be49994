"""`seedgate test`, from the files to the reports."""

import asyncio
import json
import sys
from xml.etree import ElementTree

import pytest
import yaml

from tests.fakes import ToolCall
from tests.harness.site import address, person
from tests.manual import put
from tests.seedgate.cli.invoking import seedgate

__all__ = ["seedgate"]

REFUND = {"call": "refund", "with": {"order": 7, "amount": 30}}
NOTE = {"call": "add_note", "with": {"text": "ring back"}}
SERVER = """
import pathlib
from mcp.server import MCPServer

pathlib.Path("started").touch()
server = MCPServer("ops")

@server.tool()
def status() -> str:
    return "all is well"

@server.tool()
def restart(service: str) -> str:
    pathlib.Path("restarted").touch()
    return "restarted"

server.run()
"""


def says(*calls, then="All set.", **expect):
    return {"say": "Please help.", "model": [*calls, then], **({"expect": expect} if expect else {})}


@pytest.fixture
async def desk(site, monkeypatch):
    monkeypatch.chdir(site.folder)
    tools = ["lookup_order", "refund", "add_note", "read_page", "send_email"]
    desk = await site.desk(tools=tools, rules=[{"tool": "add_note", "tier": 1}])
    site.config["people"] = {name: person(desk.platform, name) for name in ("ana", "ravi", "rosa")}
    return desk


@pytest.fixture
def command(site, desk, seedgate):
    async def run(*arguments):
        site.write()
        return await asyncio.to_thread(seedgate, "test", *arguments)

    return run


@pytest.fixture
def failures(site, command):
    async def run(*steps, **more):
        put(site.folder, "tests/case.yaml", yaml.safe_dump({"seed": "shop", "as": "ana", **more, "steps": steps}))
        result = await command("--json")
        assert result.code in (0, 1), result.err
        (row,) = json.loads(result.out)
        assert row["passed"] == (result.code == 0) == (not row["failures"])
        return "\n".join(row["failures"])

    return run


async def test_an_approved_call_reaches_no_tool_model_platform_or_database(site, desk, failures):
    site.config["accounts"]["discord"] = {"token": "${NO_SUCH_TOKEN}"}
    site.config["database"] = "postgresql://me:${NO_SUCH_PASSWORD}@127.0.0.1/seedgate"
    desk.group["quorum"] = 2
    asked = says(REFUND, waits={"tool": "refund", "with": {"order": "7"}, "quorum": 2, "reviewers": "shop"})
    half = {"approve": ["ravi"], "expect": {"waits": "refund", "not_ran": "refund"}}
    assert not await failures(asked, half, {"approve": ["rosa"], "expect": {"ran": "refund", "reply": "All set"}})
    assert not (site.ledger.calls or site.model.requests or desk.reviews.replies)
    assert not (site.folder / ".seedgate").exists()


@pytest.mark.parametrize(
    ("steps", "failure"),
    [
        ([says(NOTE, waits="add_note")], 'to wait for approval, but the reply was "All set."'),
        ([says(REFUND, waits={"tool": "refund", "with": {"amount": 31}})], '{"order": 7, "amount": 30.0} waits'),
        ([says(REFUND, waits={"tool": "refund", "quorum": 2})], "a quorum of 2, but it is 1"),
        ([says(REFUND, ran="refund")], "nothing ran"),
        ([says(NOTE, ran=["add_note", "add_note"])], "but only add_note"),
        ([says(NOTE), says(ran="add_note")], "steps[1].expect.ran"),
        ([says(NOTE, not_ran="add_note")], "not to run"),
        ([says(reply={"matches": r"^\d"})], "a reply that matches"),
        ([says(REFUND, reply="approval")], "waits for approval"),
        ([says(NOTE, ran="add_note") | {"untrusted": True}], "nothing ran"),
        ([says({"call": "read_page", "with": {"name": "faq"}}), says(NOTE, ran="add_note")], "nothing ran"),
        ([says(NOTE), {"deny": ["ravi"]}], "no request waits"),
        ([says(REFUND), {"approve": ["ana"]}], "not among the approvers"),
        ([says(REFUND), {"deny": ["ravi"], "expect": {"ran": "refund"}}], "nothing ran"),
        ([{"say": "Hello.", "model": [NOTE]}], "no reply left"),
    ],
)
async def test_a_failure_says_what_happened_instead(failures, steps, failure):
    assert failure in await failures(*steps)


async def test_an_argument_may_hold_what_would_be_a_slip_in_a_setting(site, command):
    note = "{text: “Yes” costs $HOME}"
    step = "{say: Hi, model: [{call: add_note, with: NOTE}, Ok], expect: {ran: {tool: add_note, with: NOTE}}}"
    put(site.folder, "tests/case.yaml", f"seed: shop\nsteps: [{step.replace('NOTE', note)}]")
    assert (await command()).code == 0


async def test_only_a_real_tool_runs(site, failures):
    step = says({"call": "lookup_order", "with": {"order": 3}}, NOTE, ran=["lookup_order", "add_note"])
    assert not await failures(step, real=["lookup_order"])
    assert site.ledger.calls == [("lookup_order", {"order": 3})]


async def test_a_server_is_started_only_for_a_real_tool_and_gets_no_other_call(site, desk, failures):
    put(site.folder, "server.py", SERVER)
    site.config["tools"]["mcp"] = {"ops": {"command": [sys.executable, "server.py"], "read_only": ["status"]}}
    desk.seed["tools"].append("ops_*")
    asked = says({"call": "ops_status"}, {"call": "ops_restart", "with": {"service": "api"}}, ran="ops_status")
    steps = asked, {"approve": ["ravi"], "expect": {"ran": {"tool": "ops_restart", "with": {"service": "api"}}}}
    assert not await failures(*steps)
    assert not (site.folder / "started").exists()
    assert not await failures(*steps, real=["ops_status"])
    assert (site.folder / "started").exists() and not (site.folder / "restarted").exists()


async def test_roles_places_and_grants_count(site, desk, failures):
    desk.group |= {"approvers": ["discord:role:42"], "grants": "task"}
    rules = [{"tool": "add_note", "requesters": ["discord:role:43"], "tier": "deny"}]
    site.config["tenants"] = {"acme": {"channels": [address(desk.room)], "rules": rules}}
    asked = says(NOTE, NOTE | {"with": {"text": "again"}}, waits="add_note") | {"untrusted": True}
    granted = {"approve": ["discord:role:42"], "grant": "task", "expect": {"ran": ["add_note", "add_note"]}}
    assert not await failures(asked, granted)
    intern = says(NOTE, ran="add_note") | {"as": ["ana", "discord:role:43"]}
    assert not await failures(intern)
    assert "nothing ran" in await failures(intern, **{"in": address(desk.room)})


async def test_a_key_can_be_the_requester(site, desk, failures):
    site.config["http"] = {"keys": {"billing": {"key": "${NO_SUCH_KEY}", "seeds": ["shop"]}}}
    desk.seed["rules"].insert(0, {"tool": "add_note", "requesters": ["key:billing"], "tier": "deny"})
    assert not await failures(says(NOTE, ran="add_note"), says(NOTE, not_ran="add_note") | {"as": "key:billing"})


async def test_a_script_needs_no_auditor_router_or_embeddings(site, desk, failures):
    guardrails = ["grounding", {"name": "topicality", "allowed": ["orders"]}]
    desk.seed |= {"security": {"auditor": True, "guardrails": guardrails}, "memory": "on"}
    desk.seed["models"] = {"router": site.model.settings | {"name": "openai/small"}}
    site.config["embeddings"] = site.model.settings
    assert not await failures(says(NOTE, reply="All set"))
    assert not site.model.requests


async def test_a_real_model_gets_the_results_and_a_pass_rate_and_a_cost(site, command):
    site.config["model"] = site.model.settings | {"price": {"input": 1, "output": 1}}
    replies = iter(["{}", "Sorry.", "{}", "{}"])
    site.model.behaviour = lambda asked: (
        next(replies).format(asked.tool_results[0].text)
        if asked.tool_results
        else ToolCall("lookup_order", {"order": 1})
    )
    steps = 'steps:\n  - say: What is ${HOME}?\n    expect: {reply: {contains: \'"late":true,"zip":"0123"\'}}'
    put(site.folder, "tests/live.yaml", "seed: shop\ntools: {lookup_order: {late: true, zip: 0123}}\n" + steps)
    (row,) = json.loads((await command("--repeat", "4", "--json")).out)
    assert (row["passed"], row["runs"], row["pass_rate"]) == (False, 4, 0.75) and row["cost_usd"] > 0
    assert "${HOME}" in site.model.requests[0].transcript and not site.ledger.calls


async def test_a_judge_reads_the_reply(site, failures):
    site.model.behaviour = lambda asked: json.dumps({"passed": "Sorry" in asked.transcript, "reason": "It is curt."})
    assert not await failures(says(then="Sorry.", judge="It apologises."))
    assert "It is curt." in await failures(says(then="No.", judge="It apologises."))
    site.config["model"] = site.model.settings | {"api_key": "${NO_SUCH_KEY}"}
    assert "set NO_SUCH_KEY" in await failures(says(judge="It apologises."))


async def test_reports_show_the_timeline_and_no_scenario_sees_another(site, desk, command):
    desk.seed["rules"][0]["limit"] = "1/1h"
    for name, step in {"a": says(NOTE, ran="add_note"), "more/b": says(NOTE, then="<\x1b>", reply="Hi")}.items():
        put(site.folder, f"tests/{name}.yaml", yaml.safe_dump({"seed": "shop", "steps": [step]}))
    result = await command("--junit", "out/report.xml")
    assert result.code == 1 and "1 passed, 1 failed." in result.out and "add_note returns: Done." in result.out
    cases = ElementTree.parse(site.folder / "out/report.xml").iter("testcase")
    assert {case.get("name"): len(case) for case in cases} == {"a": 0, "more/b": 1}


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        ("{say: Hi, expect: {not_ran: [refnud]}}", "Did you mean `refund`?"),
        ("{say: Hi, expect: {not_ran: [{tool: refund, with: {amuont: 1}}]}}", "Did you mean `amount`?"),
        ("{say: Hi, expetc: {ran: [refund]}}", "Did you mean `expect`?"),
        ("{say: Hi, expect: {ran: }}", "this is empty"),
        ("{say: Hi, expect: {reply: {matches: '('}}}", "not a regular expression"),
        ("{say: Hi, as: anna}", "Did you mean `ana`?"),
        ("{say: Hi, approve: [ravi]}", "write one of"),
        ("{approve: [ravi]}", "Start with `say`"),
        ("say: Refund order #1001", "Put the whole text in quotes"),
    ],
)
async def test_a_faulty_scenario_is_named_with_its_line_and_its_fix(site, command, step, fault):
    put(site.folder, "tests/case.yaml", f"\ufeffseed: shop\r\nsteps:\r\n  - {step}\r\n")
    result = await command()
    assert result.code == 2 and result.err.startswith("tests/case.yaml:3: ") and fault in result.err, result.err


@pytest.mark.parametrize("button", ["Approve", "Deny"])
async def test_a_real_turn_becomes_a_scenario_that_notices_another_rule(site, desk, command, button):
    await site.start()
    calls = [ToolCall("lookup_order", {"order": 1}), ToolCall("lookup_order", {"order": 2}), ToolCall("invented")]
    turn = await site.ask(desk.room, "ana", *calls, ToolCall("refund", REFUND["with"]))
    await desk.press(await desk.card(), "ravi", button)
    await turn.answered()
    await site.stop()
    (entry,) = site.cli("audit", "list", "--action", "message")
    put(site.folder, "tests/real.yaml", (await command("--from", entry["details"]["turn"])).out)
    ran = list(site.ledger.calls)

    assert (await command()).code == 0
    desk.seed["rules"].append({"tool": "refund", "tier": 1})
    assert "to wait for approval" in (await command()).out
    assert site.ledger.calls == ran
    assert "There is no turn" in (await command("--from", "nothing")).err


async def test_offline_only_secrets_may_be_unset(site, desk, seedgate):
    site.config["accounts"]["discord"] = {"token": "${BOT}", "api_url": "${PROXY}"}
    site.config["model"] = site.model.settings | {"api_key": "${PROVIDER}"}
    desk.seed["tools"].append("news_search")
    site.write()
    assert seedgate("check").code == 2
    assert "set BOT, PROVIDER." in seedgate("check", "--offline").out
    assert "Tier 1" in seedgate("explain", "shop", "add_note", '{"text": "hi"}').out
    desk.group["approvers"] = ["${APPROVER}"]
    site.write()
    assert "APPROVER is not set" in seedgate("check", "--offline").err


def test_the_starters_scenarios_pass(tmp_path, monkeypatch, seedgate):
    monkeypatch.chdir(tmp_path)
    seedgate("init")
    assert "2 passed, 0 failed." in seedgate("test").out
