"""Leases, accounts and small facts."""

from sqlmodel import Field

from gateway.storage.db.columns import Row


class Note(Row, table=True):
    """A small fact, such as the public key or what an adapter has to remember."""

    __tablename__ = "notes"

    key: str = Field(primary_key=True)
    value: str


class Process(Row, table=True):
    """A process's lease. All that it has claimed is free once this expires."""

    __tablename__ = "processes"

    id: str = Field(primary_key=True)
    label: str
    serves: bool
    expires_at: float


class AccountState(Row, table=True):
    """The state of an account's connection.

    `owner` is the process that connects it. Nothing sent from `first_heard` to `heard_until` was missed.
    """

    __tablename__ = "accounts"

    name: str = Field(primary_key=True)
    owner: str | None = None
    state: str = "connecting"
    detail: str = ""
    first_heard: float | None = None
    heard_until: float | None = None
