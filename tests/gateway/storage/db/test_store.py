import asyncio
import errno
import os
import random
import threading

import pytest
from sqlalchemy.exc import DBAPIError, IntegrityError

from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.database import Database, StoreDown
from gateway.storage.db.tables import AuditText, Note
from gateway.storage.db.transaction import DeliveryDue, Tx
from tests.gateway.storage.db.support import only_postgres, only_sqlite, verified_entries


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
    assert all(tx is transactions[0] for tx in transactions)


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


@only_sqlite
async def test_a_write_ahead_is_heard_of_before_it_is_on_disk_but_returns_only_then(store, monkeypatch):
    heard, disk, flush = asyncio.Event(), threading.Event(), Database.flush
    store.listeners.append(lambda signal: heard.set())
    monkeypatch.setattr(Database, "flush", lambda database: disk.wait() and flush(database))

    def post(tx):
        tx.signals.append(DeliveryDue("slack", "C1"))
        tx.insert(Note, key="posted", value="x")

    writing = asyncio.create_task(store.write_ahead(post))
    await heard.wait()
    await store.write(Tx.remember, "later", "x")
    assert not writing.done()
    disk.set()
    await writing
    assert keys(store) == {"posted", "later"}


@only_sqlite
async def test_a_write_ahead_that_cannot_reach_the_disk_is_an_outage(store, monkeypatch):
    def fail(file):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fdatasync", fail, raising=False)
    with pytest.raises(StoreDown, match="Input/output error"):
        await store.write_ahead(Tx.remember, "key", "x")


@only_sqlite
async def test_only_a_commit_that_nobody_needs_on_disk_skips_the_wait_for_it(store):
    def level(tx):
        return tx.connection.exec_driver_sql("PRAGMA synchronous").scalar()

    usual = await store.write(level)
    assert await store.write_unflushed(level) == 1 != usual
    with pytest.raises(ZeroDivisionError):
        await store.write_unflushed(lambda tx: 1 / 0)
    assert await store.write(level) == usual
    assert (await asyncio.gather(store.write_unflushed(level), store.write(level)))[1] == usual


@only_sqlite
async def test_a_write_ahead_finds_the_log_of_a_database_that_is_a_link(open_store, tmp_path):
    (tmp_path / "store.db").symlink_to(tmp_path / "elsewhere.db")
    await open_store().write_ahead(Tx.remember, "key", "x")
