"""Memories, and the summaries of long conversations."""

from enum import StrEnum
from typing import Any

import sqlalchemy
from sqlalchemy import Index, Text
from sqlmodel import Field

from gateway.agent.personality.pad import Pad
from gateway.core.people import Actor
from gateway.features.search.tables import Entry, Moment
from gateway.storage.db.columns import Row, json_field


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

    @classmethod
    def moment_columns(cls) -> tuple[str, ...]:
        return "address", "created_at"

    @classmethod
    def moment(cls, row: sqlalchemy.Row[Any]) -> Moment:
        return Moment(row.address.partition("/")[0], row.created_at)  # a room and its threads are one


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
