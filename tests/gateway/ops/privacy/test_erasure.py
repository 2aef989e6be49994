import asyncio
import json
import sqlite3

import pytest

from channels.events import Place
from gateway.app.console.chat_client import ChatClient
from gateway.core.errors import ActionError, ConfigError
from gateway.features.usage.tables import UsageDay, UsageRow
from gateway.ops.privacy import erasure, vacuum
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Approval, AuditEntry, ConsoleMessage, TurnRow
from tests.fakes.model import ToolCall
from tests.gateway.ops.privacy.support import cli, files_with, rest, tables_with, talk
from tests.harness import person

HERS, HIS = "pelicanhers", "pelicanhis"


async def erase(site, who):
    erased = await cli(site, "people", "erase", who)
    await rest(site)
    return erased


async def test_every_copy_goes_on_all_her_accounts_and_his_stay(site, database):
    tools = ["add_note", "remind"]
    desk = await site.desk("telegram", tools=tools, memory=True, cognition={"memory": True})
    slack, telegram = await site.connect("slack"), desk.platform
    desk.seed["channels"].append("slack:dm")
    desk.group["channels"].append("web:shop")
    site.config["people"] = {"ana": [person(telegram, "ana"), person(slack, "ana")]}
    await site.start()
    dm = slack.dm(slack.user("ana"))
    await talk(site, dm, "ana", ToolCall("remind", {"text": HERS, "when": "2h"}), text=HERS)
    first = await site.ask(desk.room, "ana", ToolCall("remember", {"text": HERS}), f"I noted {HERS}.", text=HERS)
    answer = await desk.room.expect(f"I noted {HERS}.")
    await talk(site, desk.room, "ben", text=HIS, reply_to=first.message)
    await talk(site, desk.room, "ben", reply_to=answer)
    await talk(site, desk.room, "ben", ToolCall("memory_read", {"query": "noted"}))
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": HERS}))
    card = await desk.card(HERS)
    await rest(site)
    expected = {"turns", "calls", "approvals", "outbox", "console_messages", "audit_texts", "memories", "schedules"}
    assert tables_with(site, HERS) == expected

    exported = await cli(site, "people", "export", "ana")
    assert HERS in exported["quoted"][0]["text"] and HIS not in json.dumps(exported)
    assert HERS not in json.dumps((await cli(site, "people", "export", person(telegram, "ben")))["turns"][0])

    await erase(site, person(slack, "ana"))
    assert tables_with(site, HERS) == set() and "turns" in tables_with(site, HIS)
    assert database == "postgres" or files_with(site, HERS) == []
    assert not card.buttons and "Cancelled" in card.text and HERS not in card.text
    await cli(site, "audit", "verify")
    (entry,) = site.rows(AuditEntry, action="person.erased")
    assert entry.details["ids"] == site.config["people"]["ana"] and entry.details["rows"]["turns"] > 3

    after = (await talk(site, desk.room, "ben", text="noted")).requests[0].transcript
    assert HIS in after and HERS not in after and not site.calls("add_note")
    assert (await erase(site, "ana"))["rows"] == {}


async def test_a_reviewers_note_and_name_go_and_the_decision_stands(site):
    desk = await site.desk("telegram", tools=["add_note"])
    await site.start()
    turn = await site.ask(desk.room, "ben", ToolCall("add_note", {"text": HIS}))
    await desk.type_in(await desk.card(), "ravi", "Send back", HERS)
    await turn.answered()
    await rest(site)
    shown = len(desk.reviews.replies)
    assert tables_with(site, HERS) == {"approvals", "outbox", "calls", "turns", "audit_texts"}

    await erase(site, ravi := person(desk.platform, "ravi"))
    (approval,) = site.rows(Approval)
    assert (approval.status, approval.closed_by.name, approval.arguments) == ("denied", ravi, {"text": HIS})
    assert tables_with(site, HERS) == tables_with(site, desk.platform.user("ravi").name) == set()
    assert "notes" not in tables_with(site, approval.id) and len(desk.reviews.replies) == shown


async def test_it_waits_for_a_running_tool_and_lets_no_other_start(site):
    desk = await site.desk("telegram", tools=["slow_write", "add_note"], security="dangerous")
    await site.start()
    steps = ToolCall("slow_write", {"gate": HERS}), ToolCall("add_note", {"text": HERS})
    await site.ask(desk.room, "ana", *steps)
    await site.ledger.entered[HERS].wait()
    erasing = asyncio.create_task(erase_here(site, person(desk.platform, "ana")))
    await site.clock.sleeping(erasure.LOOK_AGAIN)
    site.ledger.released[HERS].set()
    await rest(site)
    site.clock.advance(erasure.LOOK_AGAIN)
    await erasing
    assert [row.details["ending"] for row in site.rows(AuditEntry, action="call.ended")] == ["done"]
    assert tables_with(site, HERS) == set() and not site.calls("add_note")


async def test_it_says_so_if_a_turn_that_quotes_her_never_ends(site):
    desk = await site.desk("telegram", tools=["slow_read"])
    await site.start()
    said = await desk.room.say(desk.platform.user("ana"), HERS)
    await site.ask(desk.room, "ben", ToolCall("slow_read", {"gate": "g"}), reply_to=said)
    await site.ledger.entered["g"].wait()
    site.clock.timeouts.erasure = -1
    with pytest.raises(ActionError, match="not complete"):
        await erase_here(site, person(desk.platform, "ana"))
    assert not site.rows(AuditEntry, action="person.erased")


async def test_a_call_that_a_crash_cut_off_is_reported_before_it_is_erased(site):
    desk = await site.desk("telegram", tools=["slow_write"], security="dangerous")
    await site.start()
    await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": HERS}))
    await site.ledger.entered[HERS].wait()
    await site.crash()
    site.clock.advance(60)
    await cli(site, "people", "erase", person(desk.platform, "ana"))
    await site.start()
    await desk.reviews.expect("It may have run")
    assert tables_with(site, HERS) == set() and len(site.calls("slow_write")) == 1


async def test_someone_who_joined_her_request_hears_that_it_was_cancelled(site):
    desk = await site.desk("telegram", tools=["add_note"])
    await site.start()
    await site.ask(desk.room, "ana", call := ToolCall("add_note", {"text": "same"}))
    await desk.card()
    his = await site.ask(desk.room, "ben", call)
    await site.until(lambda: len(site.rows(TurnRow, status="waiting")) == 2)
    await erase(site, person(desk.platform, "ana"))
    await his.answered()
    assert "cancelled" in his.results[0] and not site.calls("add_note")


async def test_the_operators_console_chat_goes_and_usage_keeps_its_totals(site):
    site.seed("shop")
    await site.start()
    script = site.director.script(f"You said {HERS}.")
    await ChatClient(site.runtime, Place("shop")).say("1", f"{HERS} {script.tag}")
    await site.until(lambda: len(site.rows(ConsoleMessage)) == 2)
    await rest(site)
    await erase(site, "web:user:operator")
    assert tables_with(site, HERS) == set()
    assert [row.person for row in (*site.rows(UsageRow), *site.rows(UsageDay))] == ["(erased)", "web:user:operator"]


async def test_it_names_what_it_cannot_reach_and_knows_a_removed_account(site, monkeypatch):
    desk = await site.desk("telegram", memory=True)
    await site.start()
    await talk(site, desk.room, "ana", ToolCall("remember", {"text": HERS}))
    data = site.runtime.project.settings.data_dir
    await site.stop()
    for name in ("backups", "vectors"):
        (data / name).mkdir(exist_ok=True)
        (data / name / "old").touch()
    site.config |= {"accounts": {}, "reviewers": {}}
    site.seed("shop")
    site.write()
    with pytest.raises(ConfigError, match="telegram"):
        await cli(site, "people", "erase", "telegram:user:1")
    with monkeypatch.context() as patch, pytest.raises(ActionError, match="Run this again"):
        patch.setattr(vacuum, "empty_log", lambda *_: False)
        await cli(site, "people", "erase", person(desk.platform, "ana"))
    erased = await cli(site, "people", "erase", person(desk.platform, "ana"))
    assert any(str(data / "backups" / "old") in line for line in erased["not_reached"])
    assert not (data / "vectors").exists()


async def test_a_reader_that_keeps_the_log_fails_the_command(site):
    site.seed("shop")
    await site.start()
    site.clock.timeouts.checkpoint = 0
    reader = sqlite3.connect(site.runtime.store.database.file, isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT count(*) FROM audit").fetchall()
    with pytest.raises(ActionError, match="bytes may remain"):
        await erase(site, "web:user:operator")
    reader.close()


async def erase_here(site, id):
    project = site.runtime.project
    return await erasure.erase(site.runtime.store, site.clock, project, Subject.of(project, id))
