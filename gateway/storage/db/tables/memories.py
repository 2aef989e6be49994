"""What can be searched for, and the summaries of long conversations. Every index is made from these rows."""

from enum import StrEnum

from sqlalchemy import Index, Text
from sqlmodel import Field

from gateway.agent.personality.pad import Pad
from gateway.core.people import Actor
from gateway.storage.db.columns import Row, json_field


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


class Source(StrEnum):
    NOTE = "note"
    EXCHANGE = "exchange"


class MemoryRow(Entry, table=True):
    """A memory.

    `speakers` is all who were heard when it was written. `drift` is how far recalls have moved its `mood`.
    """

    __tablename__ = "memories"
    __table_args__ = (Index("memories_in_order", "collection", "position"),)

    seed: str
    scope: str
    address: str
    person: str = Field(index=True)
    speakers: frozenset[Actor] = json_field(frozenset[Actor])
    untrusted: bool
    source: str
    created_at: float = Field(index=True)
    strength: float
    recalled_at: float | None = None
    mood: Pad | None = json_field(Pad, default=None)
    drift: float = 0


class Document(Row, table=True):
    """The version of a file that a seed's passages come from."""

    __tablename__ = "documents"

    seed: str = Field(primary_key=True)
    file: str = Field(primary_key=True)
    digest: str


class Passage(Entry, table=True):
    __tablename__ = "passages"
    __table_args__ = (
        Index("passages_in_order", "collection", "position"),
        Index("passages_by_file", "collection", "file"),
    )

    file: str


class Summary(Row, table=True):
    """A summary of older turns.

    Stands for a conversation's turns up to `through`, the first of which began at `since`.

    It holds the text of several people, so `speakers` takes the place of a `person`.
    """

    __tablename__ = "summaries"

    conversation: str = Field(primary_key=True)
    through: int
    text: str = Field(sa_type=Text)
    speakers: frozenset[Actor] = json_field(frozenset[Actor])
    untrusted: bool
    since: float
