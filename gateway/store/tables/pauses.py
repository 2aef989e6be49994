"""The seeds that an operator has paused."""

from sqlmodel import Field, SQLModel


class Pause(SQLModel, table=True):
    __tablename__ = "pauses"

    seed: str = Field(primary_key=True)
    paused_by: str
    paused_at: float
