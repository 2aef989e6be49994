"""Connections to Postgres, set up so that no fault hangs them and they take any text that SQLite does."""

import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown, TextLoader
from sqlalchemy import Engine, create_engine, event

from gateway.core.errors import ConfigError
from gateway.storage.db.watchdog import Watchdog

# A server that has vanished is noticed within about ten seconds. The address may set other values.
DEFAULTS = {
    "application_name": "seedgate",
    "connect_timeout": "5",
    "keepalives_idle": "4",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
# A process that is paused inside a transaction must not keep its locks.
TIME_LIMITS = "SET idle_in_transaction_session_timeout = '5s'; SET lock_timeout = '10s'"

# Postgres cannot store NUL, which a message or a tool's result may hold. It is escaped with a noncharacter.
_ESCAPE = "\uffff"
_ESCAPED = re.compile(f"{_ESCAPE}([0{_ESCAPE}])")


def parameters(url: str) -> dict[str, Any]:
    """The address as libpq reads it, so that it means the same to the store, the queue and `pg_dump`."""
    try:
        return DEFAULTS | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
    except psycopg.ProgrammingError:  # its text may quote the password
        raise ConfigError("`database` is not an address. Write postgresql://USER:PASSWORD@HOST/NAME") from None


def connect(url: str, watchdog: Watchdog) -> Engine:
    # A writer has to see what was committed while it waited for its turn, whatever the server's default level.
    engine = create_engine(
        "postgresql+psycopg://", connect_args=parameters(url), isolation_level="READ COMMITTED", hide_parameters=True
    )
    event.listen(engine, "connect", lambda connection, _: watchdog.add(connection), insert=True)
    event.listen(engine, "connect", _configure)
    return engine


def _configure(connection: psycopg.Connection, _: object) -> None:
    connection.adapters.register_dumper(str, _Escaping)
    for kind in ("text", "varchar"):
        connection.adapters.register_loader(kind, _Unescaping)
    connection.execute(TIME_LIMITS)
    connection.commit()


class _Escaping(StrDumperUnknown):
    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace(_ESCAPE, _ESCAPE * 2).replace("\0", f"{_ESCAPE}0"))


class _Unescaping(TextLoader):
    def load(self, data: Buffer) -> str:
        return _ESCAPED.sub(lambda match: "\0" if match[1] == "0" else _ESCAPE, str(data, "utf-8"))
