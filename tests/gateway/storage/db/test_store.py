import asyncio
import random
import threading

import pytest
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError, IntegrityError

from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db import database
from gateway.storage.db.tables import AuditText, Note, TurnRow
from gateway.storage.db.transaction import DeliveryDue, Tx
from tests.gateway.storage.db.support import only_postgres, verified_entries


async def together(store, *works):
    """Queue them all while the writer is busy."""
    entered, go = threading.Event(), threading.Event()
    first = asyncio.create_task(store.write(lambda tx: entered.set() or go.wait()))
    await asyncio.to_thread(entered.wait)
    queued = asyncio.gather(*map(store.write, works), return_exceptions=True)
    await asyncio.sleep(0)
    go.set()
    await first
    return await queued


def keys(store):
    return {note.key for note in store.read_now(lambda tx: tx.find(Note, value="x"))}


async def test_writes_that_queue_up_share_one_commit(store):
    transactions = await together(store, *[lambda tx: tx] * 20)
    assert len(transactions) == 20 and len(set(map(id, transactions))) == 1


async def test_a_fault_undoes_its_own_write_and_no_other(store):
    def faulty(tx):
        tx.insert(Note, key="half", value="x")
        tx.insert(Note, key="a", value="x")

    before, fault, after = await together(
        store, lambda tx: tx.insert(Note, key="a", value="x"), faulty, lambda tx: tx.insert(Note, key="b", value="x")
    )
    assert isinstance(fault, IntegrityError) and before is after is None
    assert keys(store) == {"a", "b"} and store.writable


async def test_of_many_swaps_from_one_value_one_wins(open_store):
    stores = [open_store(), open_store()]
    await stores[0].write(Tx.remember, "version", "0")
    swaps = (
        stores[n % 2].write(lambda tx, n=n: tx.update(Note, {"key": "version", "value": "0"}, value=f"by {n}"))
        for n in range(10)
    )
    won = await asyncio.gather(*swaps)
    assert sum(won) == 1
    assert await stores[1].read(Tx.recall, "version") == f"by {won.index(1)}"


async def test_a_signal_is_heard_once_and_only_after_its_commit(open_store):
    store, other, heard = open_store(), open_store(), []
    store.listeners.append(lambda signal: heard.append((signal.chat, keys(other))))

    def post(tx, chat):
        tx.signals.extend([DeliveryDue("slack", chat)] * 2)
        tx.insert(Note, key="posted", value="x")

    await store.write(post, "kept")
    with pytest.raises(IntegrityError):
        await store.write(post, "undone")
    assert heard == [("kept", {"posted"})]


async def test_a_row_is_a_read_only_instance_of_its_table(store):
    await store.write(Tx.remember, "key", "x")
    note = await store.read(Tx.one, Note, key="key")
    assert isinstance(note, Note) and note.value == "x"
    with pytest.raises(AttributeError):
        note.value = "y"
    with pytest.raises(TypeError, match="needs value"):
        await store.read(Tx.rows, Note, select(Note.key))


async def test_an_unknown_column_is_an_error(store):
    for work in (
        lambda tx: tx.find(Note, kye=None),
        lambda tx: tx.find(Note, "-kye"),
        lambda tx: tx.delete(Note, kye="a"),
        lambda tx: tx.update(Note, {"kye": "a"}, value="x"),
        lambda tx: tx.update(Note, {"key": "a"}, value="x", kye="b"),
        lambda tx: tx.insert(Note, key="a", value="x", kye="b"),
    ):
        with pytest.raises(TypeError, match="kye"):
            await store.write(work)


async def test_a_reader_sees_one_moment(store):
    def read_twice(tx):
        first = tx.recall("late")
        store.write_now(Tx.remember, "late", "x")
        return first, tx.recall("late")

    assert await store.read(read_twice) == (None, None)
    assert await store.read(Tx.recall, "late") == "x"


async def test_two_processes_append_to_one_chain(open_store):
    async def append(store):
        for _ in range(30):
            await store.write(record, "test", None, None)

    stores = [open_store(), open_store()]
    await asyncio.gather(*map(append, stores))
    assert verified_entries(stores[0]) == 60


async def test_any_text_comes_back_as_it_was(store):
    texts = ["a\0b", "\uffff0", "\uffff\0\uffff\uffff0", "\\.\n%s 🌱"]
    for text in texts:
        await store.write(record, "test", None, None, PersonalText("ana", text))
    assert [row.text for row in await store.read(lambda tx: tx.find(AuditText, "seq"))] == texts
    assert verified_entries(store) == len(texts)


@only_postgres
async def test_a_key_that_is_too_long_is_not_an_outage(store):
    with pytest.raises(DBAPIError):
        await store.write(Tx.remember, random.Random(0).randbytes(8000).hex(), "x")
    assert store.writable


async def test_a_gateway_commits_with_sqlites_durable_setting(site, monkeypatch):
    monkeypatch.setattr(database, "_configure_sqlite", database._configure_sqlite.__wrapped__)  # no shortcut
    desk = await site.desk()
    await site.start()
    settings = set()

    def note(tx):
        ask = tx.connection.exec_driver_sql
        settings.add((ask("PRAGMA journal_mode").scalar(), ask("PRAGMA synchronous").scalar()))

    site.runtime.store.hooks.append(note)
    await (await site.ask(desk.room, "ana")).answered()
    assert settings == {("wal", 2)}  # FULL


async def test_a_message_and_its_claim_share_a_commit(site):
    desk = await site.desk(stream=False)
    await site.start()
    committed = set()
    site.runtime.store.hooks.append(lambda tx: committed.update(row.status for row in tx.find(TurnRow)))
    await (await site.ask(desk.room, "ana")).answered()
    assert committed == {"running", "ended"}
