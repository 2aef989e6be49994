"""One-time links and sessions. Neither table holds anything that a browser could present."""

from sqlmodel import Field

from gateway.core.people import Actor
from gateway.storage.db.columns import Row, json_field


class OneTimeLink(Row, table=True):
    """A link that has not been used yet. `purpose` is the path that takes it, and `about` is for that path's code."""

    __tablename__ = "one_time_links"

    id: str = Field(primary_key=True)
    purpose: str
    person: str
    actor: Actor = json_field(Actor)
    about: dict[str, str] = json_field(dict[str, str])
    expires_at: float


class ConsoleSession(Row, table=True):
    """A browser that is signed in. `digest` is a keyed hash of its cookie.

    `listed` says that `people` has named the person, and `member` that their platform vouched for them at sign-in.
    """

    __tablename__ = "console_sessions"

    digest: str = Field(primary_key=True)
    person: str
    actor: Actor = json_field(Actor)
    listed: bool
    member: bool
    created_at: float
    expires_at: float
