import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import MetaData

from gateway.storage.audit.keys import VARIABLE
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.project_data import DATABASE_FILE
from tests.gateway.storage.db.saved import write
from tests.gateway.storage.db.support import verified_entries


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


@pytest.mark.parametrize("dump", sorted(write.FOLDER.glob("*.sql")), ids=lambda dump: dump.stem)
async def test_saved_data_opens_and_its_approval_runs_once(deployed, url, dump, monkeypatch):
    site, file = deployed, deployed.folder / ".seedgate" / DATABASE_FILE
    monkeypatch.setenv(VARIABLE, write.KEY)
    site.clock.advance(load(dump, file) + 60 - site.clock.now())  # back to then, or the approval would have expired
    if url:
        copy_to_postgres(file, url)
    desk = await write.set_up(site)
    site.model.behaviour = lambda request: "It is refunded."
    await site.start()

    (pending,) = site.cli("approvals", "list")
    site.cli("approvals", "approve", pending["id"])
    await site.service.poll()
    await desk.room.expect("It is refunded.")
    await site.settle()

    assert site.calls("refund") == [write.CALL]
    (request,) = site.model.requests
    assert write.FACT in request.transcript and "refunded order 17" in request.transcript
    assert verified_entries(site.runtime.store) == len(site.cli("audit", "list"))
    await site.stop()
    desk.platform.violations.clear()  # this fake never showed the card that was edited
