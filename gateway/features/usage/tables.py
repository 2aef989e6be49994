"""What models were asked, what that cost, and what budgets hold back. `tenant` is empty outside any."""

from sqlalchemy import BigInteger, Index
from sqlmodel import Field

from gateway.storage.db.columns import Row, serial_key

GROUPS = ("seed", "person", "model", "tenant", "day", "role")
COUNTS = ("calls", "failed_calls", "unpriced_calls", "prompt_tokens", "cached_tokens", "completion_tokens")
SUMMED = (*COUNTS, "cost_usd")


class Spender(Row):
    """Whose budgets something counts towards."""

    seed: str
    tenant: str
    person: str


class Spending(Spender):
    """The columns that usage rows share.

    `day` is the date in the gateway's time zone. Each of `unpriced_calls` adds nothing to `cost_usd`.
    """

    day: str
    model: str
    role: str
    calls: int
    failed_calls: int
    unpriced_calls: int
    prompt_tokens: int = Field(sa_type=BigInteger)
    cached_tokens: int = Field(sa_type=BigInteger)
    completion_tokens: int = Field(sa_type=BigInteger)
    cost_usd: float


class UsageRow(Spending, table=True):
    """One request to a model. `turn` is empty outside any. Its `day` is not revised when the time zone changes."""

    __tablename__ = "usage"

    id: int = serial_key()
    turn: str = Field(index=True)
    finish_reason: str
    started_at: float = Field(index=True)
    seconds: float


class UsageDay(Spending, table=True):
    """A day's usage.

    The same, summed as it comes in, so that neither a budget nor a chart has to read every request.
    Read it through `days`, which knows whether it is in the present time zone.
    """

    __tablename__ = "usage_days"
    __table_args__ = (Index("usage_days_by_spender", "day", "person", "seed"),)

    id: int = serial_key()


class Reservation(Spender, table=True):
    """What a call that is under way may come to. It counts for as long as its `owner` process lives."""

    __tablename__ = "reservations"

    id: str = Field(primary_key=True)
    owner: str
    tokens: int = Field(sa_type=BigInteger)
    usd: float
    expires_at: float


class RecentMessage(Spender, table=True):
    """A message under a limit on messages a minute. Of those `refused`, only the one that was answered is kept."""

    __tablename__ = "recent_messages"

    id: int = serial_key()
    sent_at: float = Field(index=True)
    refused: bool
