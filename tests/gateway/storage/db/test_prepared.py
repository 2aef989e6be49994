"""The short way to SQLite gives what SQLAlchemy's own does. These fail if an upgrade changes how it compiles."""

import pytest
from sqlalchemy import event, select
from sqlalchemy.exc import IntegrityError
from sqlmodel import SQLModel

from channels.events import Place
from gateway.storage.db.database import Database
from gateway.storage.db.tables import Conversation, InboxEntry
from gateway.storage.db.tables.turns import TurnRow
from gateway.storage.db.transaction import Tx, table_of

TALK = {"seed": "s", "account": "a", "place": Place("1", None, "1"), "first_sent_at": 1, "last_sent_at": 2.5}


@pytest.fixture
def tx():
    database = Database.in_memory()
    SQLModel.metadata.create_all(database.engine, [table_of(each) for each in (Conversation, InboxEntry, TurnRow)])
    with database.transaction(write=True) as connection:
        yield Tx(connection, 0, bytes)
    database.close()


def test_rows_and_defaults_are_those_of_sqlalchemy(tx):
    tx.insert(Conversation, id="short", **TALK)
    tx.connection.execute(table_of(Conversation).insert(), {"id": "long", **TALK})
    long, short = tx.find(Conversation, "id")
    assert short[1:] == long[1:] and short.place == TALK["place"] and short.counter == 0
    theirs = tx.rows(Conversation, select(table_of(Conversation)).order_by("id"))
    assert repr([row._asdict() for row in theirs]) == repr([long._asdict(), short._asdict()])


def test_the_common_statements_take_the_short_way(tx):
    through_sqlalchemy = []
    event.listen(tx.connection, "before_cursor_execute", lambda *call: through_sqlalchemy.append(call[2]))
    tx.insert(Conversation, id="one", **TALK)
    assert [tx.update(Conversation, {"id": "one", "counter": 0}, counter=1) for _ in range(2)] == [1, 0]
    assert tx.get(Conversation, id="one").counter == 1 and not tx.find(TurnRow, owner=None, stopping=True)
    assert not through_sqlalchemy
    assert len(tx.find(Conversation, id=("one", "two"))) == len(through_sqlalchemy) == 1


def test_faults_are_sqlalchemys_and_show_no_values(tx):
    tx.insert(InboxEntry, key="private words", received_at=0)
    with pytest.raises(IntegrityError) as fault:
        tx.insert(InboxEntry, key="private words", received_at=0)
    assert "private" not in str(fault.value)
