import asyncio
import contextlib

import pytest

from gateway.pipeline.accounts.connection import Connection
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import TurnRow
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import LEASE, RENEW_EVERY
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE
from tests.gateway.storage.db.support import every_write_under, only_postgres, only_sqlite, verified_entries

LONG = "word " * 1500  # more than is free in any page


@contextlib.contextmanager
def full_disk(store):
    """SQLite reports a file that may not grow as it reports a full disk."""
    with store.database.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM")
    with every_write_under(store, "max_page_count", 1):  # it becomes the present size
        yield


@contextlib.contextmanager
def lost(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


@contextlib.contextmanager
def refusing_writes(server):
    """What a managed server does when its disk is nearly full."""

    def switch(setting):
        server.execute(f"ALTER SYSTEM SET default_transaction_read_only = {setting}")
        server.stop()
        server.start()

    switch("on")
    try:
        yield
    finally:
        switch("off")


@pytest.fixture
def fault(request, deployed):
    if request.param is full_disk:
        return lambda: full_disk(deployed.runtime.store)
    server = request.getfixturevalue("postgres_server")
    return lambda: request.param(server)


@pytest.fixture
def refused(monkeypatch):
    """Set once the gateway has turned an event down."""
    happened, receive = asyncio.Event(), Connection.receive

    async def watched(*arguments):
        try:
            return await receive(*arguments)
        except StoreDown:
            happened.set()
            raise

    monkeypatch.setattr(Connection, "receive", watched)
    return happened


async def in_time(site, probe):
    """Let time pass, in steps that no lease lapses over, until the probe holds."""
    async with asyncio.timeout(PATIENCE):
        while not await probe():
            site.clock.advance(0.25)
            with contextlib.suppress(StoreDown):
                await site.runtime.lease.renew()


def holds(condition):
    async def probe():
        return condition()

    return probe


@pytest.mark.parametrize(
    ("url", "fault"), [("sqlite", full_disk), ("postgres", lost), ("postgres", refusing_writes)], indirect=True
)
async def test_nothing_is_acknowledged_during_a_fault_and_all_is_answered_after_it(deployed, fault, refused):
    site = deployed
    desk = await site.desk("slack", stream=False)
    await site.start()
    store = site.runtime.store
    await in_time(site, site.service.is_ready)

    with fault():
        turn = await site.ask(desk.room, "ana", text=LONG)
        async with asyncio.timeout(PATIENCE):
            await refused.wait()
        assert not await site.service.is_ready()
        assert turn.message.acked_in is None and not turn.requests

    await in_time(site, site.service.is_ready)
    desk.platform.redeliver(turn.message)  # as Slack does with what was not acknowledged
    await in_time(site, holds(lambda: turn.answers))
    await site.settle()
    assert len(site.rows(TurnRow)) == len(turn.answers) == 1
    assert verified_entries(store)
    desk.platform.violations.clear()  # the acknowledgement that was held back


@only_sqlite
async def test_a_write_that_needs_no_room_does_not_end_a_full_disk(store):
    await store.write(Tx.remember, "small", "1")
    with full_disk(store):
        with pytest.raises(StoreDown, match="full"):
            await store.write(Tx.remember, "large", LONG)
        await store.write(Tx.remember, "small", "2")
        assert not store.writable
    await store.write(Tx.remember, "small", "3")
    assert store.writable


@only_postgres
async def test_a_long_outage_disconnects_the_accounts_and_a_running_tool_keeps_its_result(deployed, postgres_server):
    site = deployed
    desk = await site.desk("slack", tools=["slow_write"], rules=[{"tool": "slow_write", "tier": 1}], stream=False)
    desk.seed["limits"] = {"tool_timeout": "1h"}
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": "g"}))
    await site.ledger.entered["g"].wait()

    with lost(postgres_server):
        site.ledger.released["g"].set()
        site.clock.advance(LEASE + RENEW_EVERY)
        assert await desk.platform.link_changed.until(lambda: not desk.platform.online)

    await in_time(site, holds(lambda: turn.answers))
    assert turn.results == ["write finished"] and len(site.calls("slow_write")) == 1
    await in_time(site, site.service.is_ready)


@pytest.fixture
def impatient(postgres_url):
    """The least that libpq allows."""
    return f"{postgres_url}&connect_timeout=2"


@only_postgres
async def test_a_frozen_server_fails_whatever_waits_and_all_is_answered_after_it(deployed, postgres_server, impatient):
    site = deployed
    site.config["database"] = impatient
    desk = await site.desk("slack", stream=False)
    await site.start()
    store = site.runtime.store
    silent = "does not answer|timeout expired"  # a new connection may give up before the watchdog does

    with postgres_server.frozen():
        async with asyncio.timeout(PATIENCE):
            writing = asyncio.ensure_future(store.write(Tx.remember, "note", "1"))
            assert not await site.service.is_ready()
            with pytest.raises(StoreDown, match=silent):
                await writing
        with pytest.raises(StoreDown, match=silent):
            store.read_now(Tx.recall, "note")

    await in_time(site, site.service.is_ready)
    turn = await site.ask(desk.room, "ana")
    await in_time(site, holds(lambda: turn.answers))


@only_postgres
async def test_a_slow_statement_is_not_taken_for_a_frozen_server(store):
    await store.read(lambda tx: tx.connection.exec_driver_sql("SELECT pg_sleep(1.5)"))
    assert not store.database.watchdog.is_silent
