"""Brings a database to this version's schema, or says why it cannot be."""

from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from gateway.core.errors import ActionError
from gateway.storage.db.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """Oldest first. They are read from the files' names, since importing Alembic would slow every start."""
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def current(database: Database) -> str | None:
    with database.transaction(write=False) as connection:
        return revision_of(connection)


def is_older(revision: str | None) -> bool:
    """Whether there is data, and it needs migrating. Newer data is refused."""
    if revision and revision not in revisions():
        raise ActionError(
            f"The data was written by a newer Seedgate (format {revision}). Upgrade, or restore an older backup."
        )
    return revision not in (None, revisions()[-1])


def prepare(database: Database, before_migrating: Callable[[Connection], None] | None = None) -> None:
    """Processes may start together: one does the work under the write lock, and the others then find it done."""
    if (found := current(database)) and not is_older(found):
        return
    with database.transaction(write=True, slow=True) as connection:
        if is_older(revision_of(connection)) and before_migrating:
            before_migrating(connection)
        upgrade(connection)


def upgrade(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
    if connection.dialect.name == "postgresql":
        from gateway.storage.db import jobs

        jobs.install(connection)
