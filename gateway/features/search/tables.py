"""What can be searched for. Every index is made from these rows."""

from typing import Any, NamedTuple

import sqlalchemy
from sqlalchemy import Text
from sqlmodel import Field

from gateway.storage.db.columns import Row


class Collection(Row, table=True):
    """One seed's memories, or its knowledge. Both counts only rise, so one look tells whether an index is current."""

    __tablename__ = "collections"

    name: str = Field(primary_key=True)
    added: int = 0
    removed: int = 0


class Moment(NamedTuple):
    """Where and when something was said."""

    room: str
    time: float


class Entry(Row):
    """A text in a collection, which never changes. A search names the partitions that it may look on."""

    id: str = Field(primary_key=True)
    collection: str
    position: int
    partition: str = ""
    text: str = Field(sa_type=Text)

    @classmethod
    def moment_columns(cls) -> tuple[str, ...]:
        """What `moment` reads."""
        return ()

    @classmethod
    def moment(cls, row: sqlalchemy.Row[Any]) -> Moment | None:
        """Entries that have one are also ranked by their neighbours, speakers and dates."""
        return None
