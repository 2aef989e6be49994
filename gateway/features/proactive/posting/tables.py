"""What seeds watch, and what came of each stimulus. Neither table holds anybody's text."""

from sqlalchemy import Index
from sqlmodel import Field

from gateway.storage.db.columns import Row, json_field


class PollState(Row, table=True):
    """A seed's feed, under a digest of its address, or its ticks. `pace` is the setting that `due_at` follows from.

    The process `owner` is polling it, and may store the result only while `epoch` stays. `seen` has digests of its
    items, and is none before the first poll. `etag`, `modified` and `digest` are of the last answer that could be read.
    """

    __tablename__ = "watches"

    seed: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    pace: str
    due_at: float = Field(index=True)
    owner: str | None = None
    epoch: int = 0
    seen: tuple[str, ...] | None = json_field(tuple[str, ...], default=None)
    etag: str | None = None
    modified: str | None = None
    digest: str | None = None
    polled_at: float | None = None
    failures: int = 0
    error: str | None = None


class Observation(Row, table=True):
    """One stimulus at one seed. If it passed the observer, `turn` is its run, and `outcome` follows that to its end."""

    __tablename__ = "observations"
    __table_args__ = (Index("observations_in_order", "seed", "at"), Index("observations_ended", "outcome", "ended_at"))

    seed: str = Field(primary_key=True)
    event: str = Field(primary_key=True)
    kind: str
    person: str | None = Field(None, index=True)
    at: float
    urge: float
    outcome: str
    turn: str | None = Field(None, index=True)
    ended_at: float | None = None
