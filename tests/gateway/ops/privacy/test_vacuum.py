"""While SQLite's file is rewritten, a running gateway cannot write."""

import contextlib
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

from gateway.core.timeouts import Timeouts
from gateway.ops.privacy import vacuum
from gateway.storage.queue.leases import LEASE
from tests.fakes import ToolCall
from tests.fakes.waiting import PATIENCE
from tests.gateway.storage.db.support import every_write_under
from tests.gateway.storage.db.test_faults import holds, in_time, refused  # noqa: F401


@contextlib.contextmanager
def long_vacuum(store):
    """Holds the write lock as VACUUM does, and has the gateway's wait for it run out at once."""
    with contextlib.closing(sqlite3.connect(store.database.file, isolation_level=None)) as command:
        command.execute("BEGIN IMMEDIATE")
        with every_write_under(store, "busy_timeout", 0):
            yield


async def test_a_vacuum_that_outlasts_the_lease_loses_no_message_and_repeats_no_tool(site, refused):  # noqa: F811
    desk = await site.desk("discord", tools=["slow_write"], rules=[{"tool": "slow_write", "tier": 1}], stream=False)
    desk.seed["limits"] = {"tool_timeout": "1h"}
    await site.start()
    running = await site.ask(desk.room, "ana", ToolCall("slow_write", {"gate": "g"}))
    await site.ledger.entered["g"].wait()

    with long_vacuum(site.runtime.store):
        site.ledger.released["g"].set()
        site.clock.advance(2 * LEASE)
        arriving = await site.ask(desk.room, "ben")
        await refused.wait()

    await in_time(site, holds(lambda: running.answers and arriving.answers))
    await site.settle()
    assert running.results == ["write finished"] and len(site.calls("slow_write")) == 1
    assert len(running.answers) == len(arriving.answers) == 1
    await in_time(site, site.service.is_ready)


def test_emptying_the_log_waits_for_a_checkpoint_that_is_under_way(tmp_path, monkeypatch):
    connect = partial(sqlite3.connect, tmp_path / "db", timeout=PATIENCE, isolation_level=None, check_same_thread=False)
    writer, gateway, watcher = connect(), connect(), connect()
    writer.executescript("PRAGMA journal_mode=WAL; CREATE TABLE words (word); BEGIN IMMEDIATE")
    monkeypatch.setattr(vacuum.time, "sleep", lambda _: writer.rollback())  # which lets the other one end

    def checkpoint(connection, mode):
        return connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[0]

    def hold_a_checkpoint():
        while checkpoint(gateway, "FULL"):
            pass

    with ThreadPoolExecutor() as threads, contextlib.closing(writer):
        threads.submit(hold_a_checkpoint)
        while not checkpoint(watcher, "PASSIVE"):
            pass
        assert vacuum.empty_log(SimpleNamespace(file=tmp_path / "db"), Timeouts())
    gateway.close()
    watcher.close()
