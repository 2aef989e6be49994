"""Moods, and what a seed has gathered in a conversation. `/new` deletes that conversation's rows."""

from sqlmodel import Field

from gateway.agent.personality.sentiment import Trend
from gateway.storage.db.columns import Row, json_field


class MoodRow(Row, table=True):
    """A stored mood, as it was at `decayed_at`. With an empty `conversation` it is the seed's own."""

    __tablename__ = "moods"

    conversation: str = Field(primary_key=True)
    seed: str = Field(primary_key=True)
    valence: float
    arousal: float
    dominance: float
    ticks: int
    manner: str | None = None
    decayed_at: float


class Rapport(Row, table=True):
    """How it is going with one person. `skill` and `complexity` are a metaprompt's choices from fixed lists."""

    __tablename__ = "rapports"

    conversation: str = Field(primary_key=True)
    person: str = Field(primary_key=True)
    trend: Trend = json_field(Trend)
    skill: str | None = None
    complexity: str | None = None
    updated_at: float


class Imprint(Row, table=True):
    """A metaprompt's note on one person, made from their words alone and shown only in their turns."""

    __tablename__ = "imprints"

    conversation: str = Field(primary_key=True)
    person: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    value: str
    created_at: float


class Adaptation(Row, table=True):
    """One call of `adapt_personality`, and the change that it was granted."""

    __tablename__ = "adaptations"

    call: str = Field(primary_key=True)
    conversation: str = Field(index=True)
    person: str
    trait: str
    delta: float
    created_at: float
