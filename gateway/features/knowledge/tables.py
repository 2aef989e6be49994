"""A seed's documents, as they were last indexed."""

from sqlalchemy import Index, Text
from sqlmodel import Field

from gateway.features.search.tables import Entry
from gateway.storage.db.columns import Row


class Document(Row, table=True):
    """The version of a file that a seed's passages come from. One that is skipped has a `problem` and no `digest`."""

    __tablename__ = "documents"

    seed: str = Field(primary_key=True)
    file: str = Field(primary_key=True)
    digest: str
    stamp: str = ""
    problem: str = Field("", sa_type=Text)


class Passage(Entry, table=True):
    __tablename__ = "passages"
    __table_args__ = (
        Index("passages_in_order", "collection", "position"),
        Index("passages_by_file", "collection", "file"),
    )

    file: str
    place: str = ""
