"""Work that every test would repeat, or wait for, and whose result is always the same.

It all holds in the tests' own process only: a gateway that a test starts as a program takes no shortcut.
"""

import contextlib
import functools
import hashlib
import ssl
import sys
from importlib.metadata import entry_points

from sqlalchemy import event, inspect
from tenacity import wait_exponential

from gateway.storage.db import database, schema


def take(patch):
    patch.setattr("channels.backoff.wait_random_exponential", wait_exponential)  # no jitter
    patch.setattr(hashlib, "scrypt", functools.cache(hashlib.scrypt))
    patch.setattr(ssl, "create_default_context", functools.cache(ssl.create_default_context))
    patch.setattr("gateway.config.modules.entry_points", lambda group: _plugins(group, sys.path[0]))
    patch.setattr(database, "_configure_sqlite", _never_syncing(database._configure_sqlite))
    patch.setattr(schema, "upgrade", _replaying(schema.upgrade))


@functools.cache
def _plugins(group, first_on_path):
    """A test installs a plugin with `monkeypatch.syspath_prepend`, which has the search made again."""
    return entry_points(group=group)


def _never_syncing(configure):
    """What was written outlasts a crashed gateway either way. Only a power cut would tell the difference."""

    @functools.wraps(configure)
    def configured(connection, record):
        connection.execute("PRAGMA synchronous=OFF")  # for the switch to WAL
        configure(connection, record)
        connection.execute("PRAGMA synchronous=OFF")

    return configured


def _replaying(upgrade):
    """Alembic migrates the first empty database of each kind. The others are sent the very same statements."""
    recorded = {}

    def replayed(connection, revision="head"):
        key = connection.dialect.name, schema.MIGRATIONS, revision
        if inspect(connection).get_table_names():
            upgrade(connection, revision)
        elif key in recorded:
            for statement, parameters in recorded[key]:
                connection.exec_driver_sql(statement, parameters, {"no_parameters": not parameters})
        else:
            with _changes_on(connection) as changes:
                upgrade(connection, revision)
            recorded[key] = changes

    return replayed


@contextlib.contextmanager
def _changes_on(connection):
    changes = []

    def note(connection, cursor, statement, parameters, context, many):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            changes.append((statement, parameters))

    event.listen(connection, "before_cursor_execute", note)
    try:
        yield changes
    finally:
        event.remove(connection, "before_cursor_execute", note)
