import sqlite3
from contextlib import AsyncExitStack, closing

import pytest
from mcp.client.oauth import StoredTokens
from sqlalchemy import MetaData
from sqlmodel.main import default_registry

from gateway.app.console.chat import conversations
from gateway.core.people import OPERATOR
from gateway.features.mcp.tables import OAuthRecord
from gateway.features.mcp.token_store import TokenStore
from gateway.features.registry import metadata
from gateway.features.sign_in import links, sessions
from gateway.features.sign_in.tables import OneTimeLink
from gateway.storage.audit.keys import VARIABLE
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.tables import Approval, ConsoleUpload, Kind, MessagePart
from gateway.storage.db.transaction import Tx
from gateway.storage.project_data import DATABASE_FILE
from tests.gateway.app.console.support import Console
from tests.gateway.ops.privacy.support import rest
from tests.gateway.storage.db.saved import since_0_4, write
from tests.gateway.storage.db.saved.since_0_4 import chat, note, pending, press, say
from tests.gateway.storage.db.support import verified_entries

DUMPS = sorted(write.FOLDER.glob("*.sql"))


def load(dump, file):
    """Returns when the data was saved."""
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as data:
        data.executescript(dump.read_text("utf-8"))
        return data.execute("SELECT max(created_at) FROM turns").fetchone()[0]


def copy_to_postgres(file, url):
    """The same rows, in the tables of the same revision."""
    from gateway.storage.backups.postgres import continue_numbering

    tables = MetaData()
    with (
        closing(Database.sqlite(file)) as sqlite,
        closing(Database.postgres(url)) as postgres,
        sqlite.transaction(write=False) as source,
        postgres.transaction(write=True, slow=True) as target,
    ):
        schema.upgrade(target, schema.revision_of(source))
        tables.reflect(source, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            for row in source.execute(table.select()).mappings():
                target.execute(table.insert(), dict(row))
            continue_numbering(target, table.name)


async def opened(site, url, dump, monkeypatch):
    file = site.folder / ".seedgate" / DATABASE_FILE
    monkeypatch.setenv(VARIABLE, write.KEY)
    site.clock.advance(load(dump, file) + 60 - site.clock.now())  # back to then, or the approval would have expired
    if url:
        copy_to_postgres(file, url)
    return await write.set_up(site)


def read_every_row(tx):
    """Each as its class, so that a stored document which no longer fits shows."""
    tables = (each.class_ for each in default_registry.mappers)
    return {table.__tablename__: tx.find(table) for table in tables if table.__tablename__ in metadata().tables}


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
async def test_saved_data_opens_whole_and_its_approval_runs_once(deployed, url, dump, monkeypatch):
    desk = await opened(site := deployed, url, dump, monkeypatch)
    site.model.behaviour = lambda request: "It is refunded."
    await site.start()

    rows = site.runtime.store.read_now(read_every_row)
    for table in ("turns", "calls", "approvals", "conversations", "outbox", "audit_texts"):
        assert len(rows[table]) >= dump.read_text("utf-8").count(f'INSERT INTO "{table}" ') > 0
    (waiting,) = (each for each in site.cli("approvals", "list") if each["seed"] == "shop")
    site.cli("approvals", "approve", waiting["id"])
    await site.service.poll()
    await desk.room.expect("It is refunded.")
    await site.settle()

    assert site.calls("refund") == [write.CALL]
    (request,) = site.model.requests
    assert write.FACT in request.transcript and "refunded order 17" in request.transcript
    assert verified_entries(site.runtime.store) == len(site.cli("audit", "list"))
    await site.stop()
    desk.platform.violations.clear()  # this fake never showed the card that was edited


@pytest.mark.parametrize("dump", DUMPS[3:], ids=lambda dump: dump.stem)
async def test_what_was_left_open_since_0_4_goes_on(deployed, url, dump, monkeypatch):
    await opened(site := deployed, url, dump, monkeypatch)
    async with AsyncExitStack() as stack:
        stack.push_async_callback((console := Console(site)).stop)
        await console.start(**since_0_4.HTTP)
        await _the_conversations_go_on(site)
        await _the_apis_turn_goes_on(site, console)
        await _signing_in_holds(site, console)
        assert verified_entries(site.runtime.store) and site.rows(MessagePart)
        assert await console.page("/overview")  # with the states of a process that has gone


def playing(site, *steps):
    left = list(steps)
    site.model.behaviour = lambda request: left.pop(0) if left else "Done."


async def _the_conversations_go_on(site):
    async def answer(name):
        asked = pending(site, name, Kind.QUESTION)
        await chat(site, name).press(f"option1:{asked.id}:{asked.revision}")
        await rest(site)

    playing(site)
    await answer("question")
    assert "They chose: Ochre" in site.model.requests[-1].transcript

    playing(site, note("under the task's grant"))
    await answer("task")
    playing(site, note("under the hour's grant"))
    await say(site, "hour", "And this.")
    assert [call["text"] for call in site.calls("add_note")] == ["under the task's grant", "under the hour's grant"]

    await press(site, handoff := pending(site, "handoff", Kind.HANDOFF), "reply", "It ships today.")
    await press(site, handoff, "approve")
    await say(site, "handoff", "Thanks.")
    assert all(words in site.model.requests[-1].transcript for words in ("blue one", "send another", "ships today"))

    store, seeds = site.runtime.store, site.runtime.project.seeds
    (found,) = store.read_now(conversations.find, OPERATOR.id, seeds, conversations.Search(q="plan.txt")).conversations
    assert found.title.startswith("Read my plan.") and site.rows(ConsoleUpload)[0].data == b"Ferry at nine."


async def _the_apis_turn_goes_on(site, console):
    (request,) = site.rows(Approval, person="key:billing")
    await press(site, request, "approve")
    assert "Done." in (await since_0_4.ask_over_http(console, request.request.message)).body
    assert site.calls("refund") == [since_0_4.API_REFUND] and "Tibbles" in site.model.requests[-1].transcript


async def _signing_in_holds(site, console):
    runtime, (link,), (row,) = site.runtime, site.rows(OneTimeLink), site.rows(OAuthRecord, state="connected")
    cookie = runtime.store.read_now(Tx.recall, since_0_4.COOKIE_NOTE)
    assert runtime.store.read_now(sessions.find, console.token, cookie).actor == OPERATOR
    assert await runtime.store.write(links.use, runtime.keys, link.purpose, link.id, OPERATOR)
    stored = TokenStore(runtime.store, write.KEYS, runtime.secrets, row.server, row.endpoint, row.person).decrypted(row)
    assert StoredTokens.model_validate_json(stored).tokens.refresh_token
