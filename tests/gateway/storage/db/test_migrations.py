import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from filelock import FileLock
from sqlalchemy import inspect

from gateway.core.errors import ActionError
from gateway.features.registry import metadata
from gateway.storage.db import schema
from gateway.storage.db.tables import Process
from gateway.storage.queue.leases import LEASE
from tests.gateway.storage.db.support import jot, jotted, opened

NEXT = """
from alembic import op

revision, down_revision = "9999", "{head}"

def upgrade():
    op.execute("UPDATE notes SET value = value || ', migrated' WHERE key = 'jotted'")
    {more}
"""


@pytest.fixture
def site(site):
    site.seed("shop")
    return site


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Become the next version, which has one more migration. Returns the way back."""

    def upgrade(more=""):
        present, head = schema.MIGRATIONS, schema.revisions()[-1]
        folder = shutil.copytree(present, tmp_path / "migrations")
        (folder / "versions" / "9999_next.py").write_text(NEXT.format(head=head, more=more))
        monkeypatch.setattr(schema, "MIGRATIONS", folder)
        return lambda: monkeypatch.setattr(schema, "MIGRATIONS", present)

    return upgrade


def kept(site):
    return list(site.folder.glob(".seedgate/backups/*-before-upgrade.backup"))


def test_the_migrations_make_exactly_the_declared_tables(store):
    def is_ours(name, kind, _):
        return not (kind == "table" and name.startswith("procrastinate_"))

    with store.database.transaction(write=False) as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_ours, "compare_type": True})
        assert compare_metadata(context, metadata()) == []
        for name, table in metadata().tables.items():  # which Alembic does not compare
            assert (
                inspect(connection).get_pk_constraint(name)["constrained_columns"] == table.primary_key.columns.keys()
            )


def test_processes_that_start_together_on_an_empty_database_all_start(connect):
    databases = [connect() for _ in range(4)]
    with ThreadPoolExecutor(len(databases)) as pool:
        list(pool.map(schema.prepare, databases))
    assert {schema.current(database) for database in databases} == {schema.revisions()[-1]}


async def test_a_start_migrates_older_data_after_a_backup_of_it(deployed, release):
    jot(deployed, "old")
    release()
    await deployed.start()
    await deployed.restart()
    await deployed.stop()
    assert jotted(deployed) == "old, migrated"

    (backup,) = kept(deployed)
    jot(deployed, "new")
    deployed.cli("restore", str(backup))
    assert jotted(deployed) == "old, migrated"  # once: the backup was of the older data


async def test_a_failed_migration_changes_nothing(deployed, release):
    jot(deployed, "old")
    go_back = release(more="raise LookupError")
    with pytest.raises(LookupError):
        jotted(deployed)
    go_back()
    assert jotted(deployed) == "old"


async def test_nothing_is_migrated_under_a_running_gateway(deployed, release):
    jot(deployed, "old")
    with opened(deployed) as data:
        lease = {"id": "older", "label": "older", "serves": True, "expires_at": deployed.clock.now() + LEASE}
        data.store.write_now(lambda tx: tx.insert(Process, **lease))
    release()
    with FileLock(deployed.folder / ".seedgate" / "run.lock"), pytest.raises(ActionError, match="older version"):
        deployed.cli("status")
    assert not kept(deployed)
    deployed.clock.advance(LEASE)
    assert jotted(deployed) == "old, migrated" and kept(deployed)


async def test_newer_data_and_its_backup_are_refused(deployed, release, tmp_path):
    go_back = release()
    jot(deployed, "new")
    deployed.cli("backup", str(tmp_path / "newer"))
    go_back()
    with pytest.raises(ActionError, match="newer Seedgate"):
        await deployed.start()
    await deployed.stop()
    with pytest.raises(ActionError, match="Upgrade, and then restore"):
        deployed.cli("restore", str(tmp_path / "newer"))
