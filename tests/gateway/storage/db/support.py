import contextlib

import pytest
from sqlalchemy import event

from channels.content import Asked
from channels.events import Place
from gateway.agent.loop.turn import Turn
from gateway.core.people import OPERATOR
from gateway.features.registry import load
from gateway.storage import project_data
from gateway.storage.audit import query, verification
from gateway.storage.audit.keys import PUBLIC_KEY
from gateway.storage.db.documents import Origin
from gateway.storage.db.tables import Conversation
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns

KEY = "the signing key of the tests"

only_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)


def enqueue(tx, id, conversation="talk"):
    if not tx.get(Conversation, id=conversation):
        where = {"seed": "shop", "account": "web", "place": Place("1")}
        tx.insert(Conversation, id=conversation, **where, first_sent_at=tx.now, last_sent_at=tx.now)
    turn = Turn(id=id, seed="shop", requester=OPERATOR, address="web:1", request="hello")
    turns.enqueue(tx, conversation, turn, Origin(asked=Asked(message=id, user="operator")))


def verified_entries(store):
    return verification.verify(query.entries(store, query.Filter()), store.read_now(Tx.recall, PUBLIC_KEY)).entries


def opened(site):
    """The site's data, as a command opens it."""
    site.write()
    return project_data.opened(load(site.folder / "gateway.yaml"), site.clock, writes=True)


def jot(site, value):
    with opened(site) as data:
        data.store.write_now(Tx.remember, "jotted", value)


def jotted(site):
    with opened(site) as data:
        return data.store.read_now(Tx.recall, "jotted")


@contextlib.contextmanager
def every_write_under(store, pragma, value):
    """Each transaction of the store runs with this setting of SQLite."""
    usual = store.read_now(lambda tx: tx.connection.exec_driver_sql(f"PRAGMA {pragma}").scalar())

    def set_pragma(connection):
        connection.connection.dbapi_connection.execute(f"PRAGMA {pragma} = {value}")

    event.listen(store.database.engine, "begin", set_pragma)
    try:
        yield
    finally:
        value = usual  # the store keeps its connections, so each has to be set back
