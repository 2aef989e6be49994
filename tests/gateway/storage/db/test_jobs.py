import os
import subprocess
import sys

import pytest
from sqlalchemy import text

from gateway.core.errors import ConfigError
from gateway.storage.audit.keys import VARIABLE
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.tables import Process
from gateway.storage.queue import leases, turns
from gateway.storage.queue.leases import LEASE
from tests.fakes import ToolCall
from tests.gateway.storage.db.support import enqueue, only_postgres, only_sqlite, opened
from tests.harness import Hold


def sql(store, statement):
    store.write_now(lambda tx: tx.connection.execute(text(statement)))


def queued(store):
    listing = text("SELECT lock, status, id FROM procrastinate_jobs ORDER BY id")
    return store.read_now(lambda tx: tx.connection.execute(listing).all())


async def recover(store):
    from gateway.storage.db import jobs

    if needed := await store.read(jobs.need_recovery, LEASE):
        await store.write(jobs.recover, LEASE)
    return needed


@only_postgres
async def test_a_job_commits_with_its_turn_or_not_at_all(store):
    def undone(tx):
        enqueue(tx, "lost", "other")
        raise LookupError

    with pytest.raises(LookupError):
        await store.write(undone)
    store.write_now(enqueue, "one")  # as a command does
    await store.write(enqueue, "two")
    assert [job[:2] for job in queued(store)] == [("talk", "todo")]

    sql(store, "UPDATE procrastinate_jobs SET status = 'doing'")
    await store.write(enqueue, "three")
    assert [job.status for job in queued(store)] == ["doing", "todo"]


@only_postgres
async def test_the_job_of_a_silent_worker_is_replaced(store):
    await store.write(enqueue, "one")
    sql(store, "INSERT INTO procrastinate_workers (last_heartbeat) VALUES (now() + interval '1 hour')")
    sql(store, "UPDATE procrastinate_jobs SET status = 'doing', worker_id = (SELECT id FROM procrastinate_workers)")
    (stalled,) = queued(store)
    assert not await recover(store)

    sql(store, "UPDATE procrastinate_workers SET last_heartbeat = now() - interval '1 minute'")
    assert await recover(store)
    (fresh,) = queued(store)
    assert (fresh.lock, fresh.status) == ("talk", "todo") and fresh.id != stalled.id


@only_postgres
async def test_work_without_a_job_gets_one(store):
    await store.write(enqueue, "one")
    await store.write(enqueue, "two", "finished")
    await store.write(turns.save, await store.write(turns.claim, "finished", "me"), status="ended")
    sql(store, "DELETE FROM procrastinate_jobs")
    assert await recover(store)
    assert [job.lock for job in queued(store)] == ["talk"]
    assert not await recover(store)


@only_postgres
async def test_a_command_wakes_a_waiting_turn_and_finished_jobs_are_deleted(deployed):
    site = deployed
    desk = await site.desk("slack", tools=["refund"])
    await site.start()
    turn = await site.ask(desk.room, "ana", ToolCall("refund", {"order": 17, "amount": 20}))
    await desk.card()
    site.cli("approvals", "approve", site.cli("approvals", "list")[0]["id"])
    await turn.answered()
    await site.until(lambda: not queued(site.runtime.store))
    assert site.calls("refund") == [{"order": 17, "amount": 20}]


@only_postgres
async def test_a_turn_that_is_handed_back_at_a_stop_is_finished_by_the_next_process(deployed):
    site, hold = deployed, Hold()
    desk = await site.desk("slack", stream=False)
    await site.start()
    turn = await site.ask(desk.room, "ana", hold)
    await hold.reached()
    await site.stop()
    hold.release()
    await site.start()
    await turn.answered()
    await site.flush(turn)
    assert len(turn.answers) == 1


@only_postgres
async def test_a_process_whose_lease_lapsed_leaves_an_account_to_whoever_took_it(deployed):
    site = deployed
    desk = await site.desk("slack")
    await site.start()
    store, supervisor = site.runtime.store, site.service.supervisor

    def take_over(tx):
        tx.delete(Process)
        tx.insert(Process, id="rival", label="rival", serves=True, expires_at=tx.now + 2 * LEASE)
        assert leases.claim_account(tx, "slack", "rival")

    await store.write(take_over)
    await site.advance(LEASE)
    await site.until(lambda: not desk.platform.online)
    await supervisor.keep()
    assert "slack" not in supervisor.connections

    await site.advance(LEASE)
    await site.until(lambda: site.clock.advance(0.01) or desk.platform.online)
    await (await site.ask(desk.room, "ana")).answered()


@only_postgres
async def test_without_a_signing_key_nothing_is_touched(deployed, connect, monkeypatch):
    monkeypatch.delenv(VARIABLE)
    deployed.seed("shop")
    with pytest.raises(ConfigError, match=VARIABLE), opened(deployed):
        pass
    assert schema.current(connect()) is None
    assert not (deployed.folder / ".seedgate").exists()


@only_postgres
def test_a_malformed_address_is_refused_without_being_quoted(url):
    with pytest.raises(ConfigError, match="not an address") as raised:
        Database.postgres("postgresql://ana:hunter%2@/data")
    assert "hunter" not in str(raised.value)


@pytest.mark.slow
@only_sqlite
async def test_sqlite_loads_nothing_of_postgres(deployed):
    deployed.seed("shop")
    deployed.write()
    script = """if True:
        import sys, gateway.app.service
        from seedgate.cli import app
        for command in ("outbox retry", "backup file", "restore file"):
            app(command.split(), standalone_mode=False)
        assert not {"procrastinate", "psycopg"} & sys.modules.keys()
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with opened(deployed):
        subprocess.run([sys.executable, "-c", script], cwd=deployed.folder, env=environment, check=True)  # noqa: ASYNC221
