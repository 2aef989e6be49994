import json

from channels.content import File
from gateway.core.clock import UNITS
from gateway.ops.privacy.retention import RetentionJob
from gateway.storage.db import batches
from gateway.storage.db.tables import AccountState, Approval, AuditEntry, Grant, InboxEntry, Note, OutboundMessage
from tests.fakes.model import ToolCall
from tests.gateway.ops.privacy.support import cli, files_with, rest, tables_with, talk

DAY = UNITS["d"]


def is_connected(site):
    """On Postgres a long jump outlasts the lease, and the accounts are let go until the supervisor next looks."""
    connections = site.service.supervisor.connections
    return all(name in connections and connections[name].state == "connected" for name in site.runtime.adapters)


async def tidy_after(site, seconds):
    await site.advance(seconds)
    await site.until(lambda: is_connected(site) or site.clock.advance(0.01))
    await site.retention.check()
    await rest(site)


async def start(site):
    """With a retention job whose passes can be awaited, in place of the one in the background."""
    site.clock.timeouts.retention_poll = 1e9
    await site.start()
    site.retention = RetentionJob(site.runtime)


async def test_old_text_goes_in_batches_and_open_work_and_grants_stay(site, database, monkeypatch):
    monkeypatch.setattr(batches, "BATCH", 2)
    site.config["retention"] = "1d"
    group = {"timeout": "9d", "grants": "9d"}
    desk = await site.desk("telegram", group=group, tools=["add_note", "delete"], memory=True)
    await start(site)
    await talk(site, desk.room, "ana", ToolCall("remember", {"text": "oldword"}), text="oldword")
    granted = await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "oldword"}))
    await desk.press(await desk.card(), "ravi", "Allow for 9d")
    await granted.answered()
    waiting = await site.ask(desk.room, "ben", ToolCall("delete", {"name": "openword"}))
    card = await desk.card("openword")
    await rest(site)
    await tidy_after(site, 0.9 * DAY)
    assert not site.rows(AuditEntry, action="retention.applied")
    await talk(site, desk.room, "ana", text="newword")

    await tidy_after(site, 0.2 * DAY)
    assert tables_with(site, "oldword") == set() and "turns" in tables_with(site, "newword")
    assert tables_with(site, "openword") == {"turns", "calls", "approvals", "outbox"}
    assert database == "postgres" or files_with(site, "oldword") == []
    assert len(site.rows(Grant)) == len(site.rows(AuditEntry, action="retention.applied")) == 1
    await cli(site, "audit", "verify")
    await desk.press(card, "ravi", "Approve")
    await waiting.answered()
    await rest(site)
    assert site.calls("delete") == [{"name": "openword"}] and not card.buttons


async def test_a_stranger_who_was_turned_down_is_not_put_up_again(site, monkeypatch):
    site.config["retention"] = "1d"
    desk = await site.desk("telegram")
    desk.seed["channels"].append("telegram:dm")
    await start(site)
    dm = desk.platform.dm(eve := desk.platform.user("eve"))
    await dm.say(eve, "oldword")
    await desk.press(await desk.card(), "ravi", "Deny")
    await site.until(lambda: site.rows(Approval, status="denied"))
    await rest(site)
    await tidy_after(site, 40 * DAY)
    await dm.say(eve, "again")
    await talk(site, desk.room, "ana")
    assert tables_with(site, "oldword") == set() and len(site.rows(Approval)) == len(dm.replies) == 1


async def test_without_retention_only_what_is_spent_is_pruned(site, monkeypatch):
    desk = await site.desk("telegram", tools=["export", "add_note"], group={"timeout": "90d"})
    await start(site)
    await talk(site, desk.room, "ana", ToolCall("export", {}), text="oldword")
    await site.ask(desk.room, "ana", ToolCall("add_note", {"text": "open"}))
    await desk.card()
    (pending,) = site.rows(Approval)
    keys = ["heard 1 1", "silent 1 1", "stranger shop heard:user:1", "budget 2020-01-01 ab"]

    def fill(tx):
        tx.insert(AccountState, name="heard", heard_until=tx.now + 31 * DAY)
        tx.insert(AccountState, name="silent", heard_until=tx.now)
        for key in keys:
            tx.insert(InboxEntry, key=key, received_at=tx.now)
        for id in (pending.id, "gone"):
            tx.remember(f"account telegram prompt:1:{id}", json.dumps({"value": f"edit:{id}:1"}, separators=",:"))

    await site.runtime.store.write(fill)
    await tidy_after(site, 31 * DAY)
    assert {row.key for row in site.rows(InboxEntry, key=tuple(keys))} == set(keys[1:3])
    assert [row.key.rpartition(":")[2] for row in site.rows(Note) if "prompt" in row.key] == [pending.id]
    assert [row.content.data for row in site.rows(OutboundMessage) if isinstance(row.content, File)] == [b""]
    assert "turns" in tables_with(site, "oldword")
