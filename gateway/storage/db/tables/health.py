"""What only a running process can know about how its parts are doing."""

from enum import StrEnum

from sqlalchemy import Text
from sqlmodel import Field

from gateway.storage.db.columns import Row


class Level(StrEnum):
    """How well something works, from best to worst. It is `idle` if it is not in use, or has not been tried."""

    OK = "ok"
    IDLE = "idle"
    WARNING = "warning"
    FAILING = "failing"

    @property
    def rank(self) -> int:
        return list(Level).index(self)


class HealthReport(Row, table=True):
    """The last that was seen of one part, such as a model. It holds nobody's text.

    It counts for as long as its `process` lives. With an empty one, it counts until it is cleared.
    """

    __tablename__ = "health_reports"

    kind: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    process: str = Field(primary_key=True)
    level: str
    cause: str = Field(sa_type=Text)
    fix: str = Field(sa_type=Text)
    since: float
