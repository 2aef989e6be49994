"""The seeds that an operator has paused."""

from sqlmodel import Field

from gateway.storage.db.columns import Row


class Pause(Row, table=True):
    __tablename__ = "pauses"

    seed: str = Field(primary_key=True)
    paused_by: str
    paused_at: float
