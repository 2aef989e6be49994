"""A prepared statement beside the same one run by SQLAlchemy."""

import pytest
from sqlalchemy import Boolean, Column, Float, Integer, MetaData, Table, Text, bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError

from gateway.storage.db.columns import Json
from gateway.storage.db.prepared import Prepared

NUMBERS = iter(range(1000))
THINGS = Table(
    "things",
    MetaData(),
    Column("key", Text, primary_key=True),
    Column("open", Boolean, default=True),
    Column("weight", Float),
    Column("tags", Json(tuple[str, ...]), default=()),
    Column("number", Integer, default=lambda: next(NUMBERS)),
)
ADD = Prepared(insert(THINGS))


@pytest.fixture
def connection(connect):
    with connect().transaction(write=True) as connection:
        THINGS.create(connection)
        ADD.run(connection, {"key": "a", "number": -1})
        ADD.run(connection, {"key": "b", "open": False, "weight": 2, "tags": ("x", "é"), "number": -2})
        yield connection


@pytest.mark.parametrize(
    ("statement", "parameters", "count"),
    [
        (select(THINGS).order_by(THINGS.c.key), {}, 2),
        (select(THINGS.c.tags.label("them")).where(THINGS.c.key > "a").limit(bindparam("most")), {"most": 5}, 1),
        (select(THINGS).where(THINGS.c.tags == bindparam("tags")), {"tags": ("x", "é")}, 1),
        (select(THINGS).where(THINGS.c.key.in_(bindparam("keys", expanding=True))), {"keys": ("b", "c")}, 1),
    ],
)
def test_it_reads_what_sqlalchemy_does(connection, statement, parameters, count):
    expected = [row._asdict() for row in connection.execute(statement, parameters)]
    assert repr(Prepared(statement).rows(connection, parameters)) == repr(expected) and len(expected) == count


def test_it_writes_the_given_columns_and_the_defaults_of_the_rest(connection):
    change = Prepared(update(THINGS).where(THINGS.c.key == bindparam("which")))
    assert change.run(connection, {"which": "b", "weight": 3.5}) == 1
    assert change.run(connection, {"which": "b", "tags": ("y",)}) == 1
    assert change.run(connection, {"which": "c", "tags": ()}) == 0
    rows = connection.execute(select(THINGS).order_by(THINGS.c.key)).all()
    assert rows == [("a", True, None, (), -1), ("b", False, 3.5, ("y",), -2)]


def test_a_computed_default_is_computed_for_each_row(connection):
    for key in "cd":
        ADD.run(connection, {"key": key})
    assert len(set(connection.scalars(select(THINGS.c.number).where(THINGS.c.number >= 0)))) == 2


def test_an_error_is_sqlalchemys_and_quotes_no_value(connection):
    with pytest.raises(IntegrityError) as raised:
        ADD.run(connection, {"key": "a", "tags": ("private words",), "number": 0})
    assert "private words" not in str(raised.value)
    connection.rollback()
