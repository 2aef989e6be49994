"""What can be searched for. Every index is made from these rows."""

from sqlalchemy import Text
from sqlmodel import Field

from gateway.storage.db.columns import Row


class Collection(Row, table=True):
    """One seed's memories, or its knowledge. Both counts only rise, so one look tells whether an index is current."""

    __tablename__ = "collections"

    name: str = Field(primary_key=True)
    added: int = 0
    removed: int = 0


class Entry(Row):
    """A text in a collection, which never changes. A search names the partitions that it may look on."""

    id: str = Field(primary_key=True)
    collection: str
    position: int
    partition: str = ""
    text: str = Field(sa_type=Text)
