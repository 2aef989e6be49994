"""Work that every test would repeat, or wait for, and whose result is always the same.

It all holds in the tests' own process only: a gateway that a test starts as a program takes no shortcut.
"""

import functools
import hashlib
import ssl
import sys
from importlib.metadata import entry_points

from gateway.store import database


def take(patch):
    patch.setattr(hashlib, "scrypt", functools.cache(hashlib.scrypt))
    patch.setattr(ssl, "create_default_context", functools.cache(ssl.create_default_context))
    patch.setattr("gateway.config.modules.entry_points", lambda group: _plugins(group, sys.path[0]))
    patch.setattr(database, "_configure_sqlite", _never_syncing(database._configure_sqlite))


@functools.cache
def _plugins(group, first_on_path):
    """A test installs a plugin with `monkeypatch.syspath_prepend`, which has the search made again."""
    return entry_points(group=group)


def _never_syncing(configure):
    """What was written outlasts a crashed gateway either way. Only a power cut would tell the difference."""

    def configured(connection, record):
        connection.execute("PRAGMA synchronous=OFF")  # for the switch to WAL
        configure(connection, record)
        connection.execute("PRAGMA synchronous=OFF")

    return configured
