"""What OAuth has to keep."""

from enum import StrEnum

from sqlmodel import Field

from gateway.storage.db.columns import SECRET, Row


class State(StrEnum):
    CONNECTED = "connected"
    EXPIRED = "expired"  # its tokens can no longer be refreshed
    REVOKED = "revoked"  # its person has ended it, and its service has not been told yet
    SIGNING_IN = "signing in"  # a sign-in that is under way, or the client that was registered for one


class OAuthRecord(Row, table=True):
    """One value of the SDK's OAuth store, encrypted.

    `person` is the id that signed in, and never a name from `people`, which can pass to someone else. The shared
    account has none. `endpoint` is a digest of the server's address, and `server` its name at the time.
    """

    __tablename__ = "oauth_records"

    key: str = Field(primary_key=True)
    person: str | None = Field(None, index=True)
    server: str
    endpoint: str
    state: str = Field(index=True)
    value: bytes = Field(sa_column_kwargs=SECRET)
    created_at: float
    expires_at: float | None = None
