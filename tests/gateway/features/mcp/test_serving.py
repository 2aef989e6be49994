"""A gateway with a server on stdio."""

import json
import os
import signal

import psutil
import pytest

from gateway.features.mcp.connection import PATIENCE_AT_START
from gateway.features.mcp.servers import open_servers
from gateway.storage.db.tables import Approval, Status
from tests.fakes import ToolCall

ORDER = ToolCall("depot_order", {"item": "nails"})
COUNT = ToolCall("depot_get_stock", {"item": "bolts"})


@pytest.fixture
async def desk(site, warehouse):
    site.config["tools"]["mcp"] = {"depot": warehouse.settings}
    return await site.desk("telegram", tools=["depot_*", "lookup_order"], security={"triggers": {"untrusted": False}})


async def result_of(site, desk, call):
    turn = await site.ask(desk.room, "ana", call)
    await turn.answered()
    return turn.results[-1]


async def test_a_server_gets_its_own_variables_alone_and_they_are_masked(site, desk, warehouse, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "fake-key-9")
    warehouse.settings["env"] = {"PASS": "gooseberry-jam", "TZ": "Europe/Berlin"}
    await site.start()
    seen = json.loads(await result_of(site, desk, ToolCall("depot_get_self")))
    assert (seen["PASS"], seen["TZ"]) == ("[secret]", "Europe/Berlin")
    assert "MODEL_KEY" not in seen
    await site.stop()
    assert not psutil.pid_exists(seen["pid"])


async def test_a_servers_error_goes_to_the_model_and_a_crash_fails_one_call(site, desk, warehouse):
    await site.start()
    assert "no such item" in await result_of(site, desk, ToolCall("depot_get_stock", {"item": "unicorns"}))
    crashed = await result_of(site, desk, ToolCall("depot_get_stock", {"item": "dynamite"}))
    assert crashed.startswith("Error") and "`depot`" in crashed
    assert await result_of(site, desk, COUNT) == "12 bolts"
    assert warehouse.calls == ["get_stock"] * 3


async def test_a_call_with_side_effects_that_is_cut_off_has_an_unknown_outcome(site, desk, warehouse):
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("depot_order", {"item": "dynamite"}))
    await desk.press(await desk.card(), "ravi", "Approve")
    await turn.answered()
    assert turn.results[0].startswith("Outcome unknown")
    assert warehouse.calls == ["order"]


async def test_a_server_that_dies_while_idle_is_restarted_unasked(site, desk, caplog):
    await site.start()
    pid = json.loads(await result_of(site, desk, ToolCall("depot_get_self")))["pid"]
    os.kill(pid, signal.SIGKILL)
    connection = (await site.runtime.resource(open_servers)).connections["depot"]
    await site.until(lambda: "is lost" in caplog.text)
    await site.advance(0.5)
    await site.until(lambda: connection._session)


async def test_an_announced_change_cancels_the_pending_request(site, desk, warehouse):
    other = await site.desk("telegram", "other", tools=["depot_get_stock"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ORDER)
    await desk.card()
    warehouse.redefine("order")
    await result_of(site, other, ToolCall("depot_get_stock", {"item": "news"}))
    await turn.answered()
    assert "The tool has changed" in turn.results[0]
    assert [row.status for row in site.rows(Approval, kind="call")] == [Status.CANCELLED]


async def test_a_silent_change_is_found_before_the_approved_call_is_sent(site, desk, warehouse):
    await site.start()
    turn = await site.ask(desk.room, "ana", ORDER)
    card = await desk.card()
    warehouse.redefine("order")
    await desk.press(card, "ravi", "Approve")
    await turn.answered()
    assert "changed" in turn.results[0] and not warehouse.calls


async def test_an_approved_call_waits_for_a_server_that_is_still_starting(site, desk, warehouse):
    await site.start()
    turn = await site.ask(desk.room, "ana", ORDER)
    card = await desk.card()
    warehouse.redefine("peek")
    warehouse.hold_next_start()
    await site.restart()
    await desk.press(card, "ravi", "Approve")
    connection = (await site.runtime.resource(open_servers)).connections["depot"]
    await site.until(connection._wanted.is_set)
    await warehouse.release()
    await turn.answered()
    assert turn.results == ["12 nails"]


async def test_a_slow_server_holds_a_turn_only_in_its_first_seconds(site, desk, warehouse):
    warehouse.hold_next_start()
    await site.start()
    turn = await site.ask(desk.room, "ana")
    await site.clock.sleeping(PATIENCE_AT_START)
    await site.advance(PATIENCE_AT_START)
    await turn.answered()
    assert turn.requests[0].tools == ["lookup_order"]
    await warehouse.release()


async def test_a_broken_server_is_reported_with_its_last_words(site, desk, warehouse):
    warehouse.settings["env"] = {"PASS": "gooseberry-jam"}
    (warehouse.folder / "broken").touch()
    await site.start()
    report = await desk.reviews.expect("cannot be reached")
    assert "depot" in report.text and "cannot sign in with [secret]" in report.text
    await (await site.ask(desk.room, "ana")).answered()


async def test_names_are_checked_on_connecting(site, desk, warehouse):
    warehouse.settings["read_only"] = ["gte_*"]
    warehouse.tools["odd"] = {"inputSchema": {"type": "object", "properties": {"a": {"type": "vague"}}}}
    warehouse.save()
    desk.seed["tools"] = ["depot_order", "depot_ordr"]
    desk.seed["rules"] = [{"tool": "depot_order", "when": {"itme": "x"}, "tier": "deny"}]
    await site.start()
    report = (await desk.reviews.expect("depot_ordr")).text
    assert [words for words in ("gte_*", "`odd`", "itme", "Did you mean `depot_order`") if words not in report] == []


async def test_a_reload_applies_to_the_tools_at_once_and_commands_know_them(site, desk, warehouse):
    await site.start()
    await result_of(site, desk, COUNT)
    assert site.cli("explain", "shop", "depot_get_stock", json.dumps(COUNT.arguments))["tier"] == 1
    warehouse.settings["read_only"] = []
    await site.reload()
    assert not site.runtime.project.seeds["shop"].tools["depot_get_stock"].read_only
    desk.seed["tools"], site.config["tools"]["mcp"] = [], {}
    await site.reload()
    assert not site.runtime.project.code.remote
