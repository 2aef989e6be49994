"""Brings a database to this version's schema, or says why it cannot be."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from gateway.basics.errors import ActionError
from gateway.store.database import Database

MIGRATIONS = Path(__file__).with_name("migrations")


def revisions() -> list[str]:
    """Oldest first. They are read from the files' names, since importing Alembic would slow every start."""
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()


def prepare(database: Database) -> None:
    with database.transaction(write=False) as connection:
        found = revision_of(connection)
    if found == revisions()[-1]:
        return
    if found and found not in revisions():
        raise ActionError(f"The data was written by a newer Seedgate (format {found}). Upgrade, or restore a backup.")
    with database.transaction(write=True) as connection:
        upgrade(connection)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
