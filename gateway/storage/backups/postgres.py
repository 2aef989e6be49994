"""Copies Postgres data with `pg_dump` and `pg_restore`."""

import os
import re
import subprocess
from collections.abc import Collection, Iterator
from itertools import takewhile
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier
from sqlalchemy import Connection, MetaData, column, func, inspect, select, table

from gateway.core.child_process import clean_environment
from gateway.core.errors import ActionError
from gateway.storage.db import postgres, schema

_COPY = re.compile(rb'COPY .+\."?(\w+)"? \(([\w", ]+)\) FROM stdin;\n')
_END_OF_ROWS = b"\\.\n"


def dump(url: str, namespace: str, target: Path) -> None:
    """The jobs are left out: they are made again from the turns."""
    parameters = postgres.parameters(url)
    # Anyone on the machine can read a command line.
    environment = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
    if parameters.pop("sslpassword", None):
        raise ActionError("pg_dump cannot be given `sslpassword` in private. Put it in a service file instead.")
    what = [f'--schema="{namespace}"', "--exclude-table-data=procrastinate_*", "--encoding=UTF8"]
    where = [f"--dbname={make_conninfo(**parameters)}", "--no-password", f"--file={target}"]
    _run(["pg_dump", "--format=custom", *what, *where], environment)


def dump_version() -> int:
    """The major version of `pg_dump`, which refuses a server that is newer."""
    if not (found := re.search(r"\d+", _run(["pg_dump", "--version"], {}))):
        raise ActionError("`pg_dump --version` does not name a version.")
    return int(found[0])


def load(connection: Connection, source: Path, revision: str, metadata: MetaData) -> None:
    """Replace the tables with those of a dump, inside the caller's transaction.

    The migrations make the tables and only rows are taken from the dump, so none of its SQL is run.
    """
    script = source.with_suffix(".sql")
    _run(["pg_restore", "--data-only", f"--file={script}", str(source)], {})
    schema.upgrade(connection)  # now its tables are the ones that this version knows
    metadata.drop_all(connection)
    connection.exec_driver_sql("DELETE FROM alembic_version")
    others = set(inspect(connection).get_table_names())
    schema.upgrade(connection, revision)
    ours = set(inspect(connection).get_table_names()) - others
    with script.open("rb") as lines:
        _copy_rows(connection, lines, ours)
    for name in ours:
        continue_numbering(connection, name)


def _copy_rows(connection: Connection, lines: Iterator[bytes], tables: Collection[str]) -> None:
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    for header in filter(None, map(_COPY.fullmatch, lines)):
        name, columns = header[1].decode(), re.findall(r"\w+", header[2].decode())
        rows = takewhile(lambda line: line != _END_OF_ROWS, lines)
        if name not in tables:
            for _ in rows:
                pass
            continue
        statement = SQL("COPY {} ({}) FROM STDIN").format(Identifier(name), SQL(", ").join(map(Identifier, columns)))
        try:
            with driver.cursor().copy(statement) as copy:
                for row in rows:
                    copy.write(row)
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0]  # the rest would quote the row
            raise ActionError(f"The backup's table `{name}` cannot be loaded: {cause}") from None


def continue_numbering(connection: Connection, name: str) -> None:
    for key in (each["name"] for each in inspect(connection).get_columns(name) if each.get("autoincrement")):
        highest = select(func.max(column(key))).select_from(table(name)).scalar_subquery()
        connection.execute(select(func.setval(func.pg_get_serial_sequence(name, key), highest)))


def _run(command: list[str], given: dict[str, str]) -> str:
    environment = clean_environment() | {name: value for name, value in os.environ.items() if name.startswith("PG")}
    try:
        ended = subprocess.run(command, env=environment | given, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        advice = "Install Postgres's client programs, in a version at least as new as the server."
        raise ActionError(f"`{command[0]}` is not on the PATH. {advice}") from None
    if ended.returncode:
        raise ActionError(ended.stderr.strip() or f"{command[0]} ended with code {ended.returncode}.")
    return ended.stdout
