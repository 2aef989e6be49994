"""The audit chain."""

from pydantic import JsonValue
from sqlalchemy import Text
from sqlmodel import Field

from gateway.storage.db.columns import JsonOrEmpty, Row, json_field, serial_key


class AuditEntry(Row, table=True):
    """An entry of the chain.

    `about` is the turn, or else the approval, that its details name. `verify` checks it against them.
    """

    __tablename__ = "audit"

    seq: int = serial_key()
    at: str
    action: str = Field(index=True)
    seed: str | None = None
    actor: str | None = None
    details: dict[str, JsonValue] = json_field(dict[str, JsonValue], JsonOrEmpty)
    text_hash: str | None = None
    previous: str
    hash: str
    signature: str
    about: str | None = Field(None, index=True)


class AuditText(Row, table=True):
    """The personal text of an entry.

    People's text lies beside the chain, so that it can be erased without breaking it.
    """

    __tablename__ = "audit_texts"

    seq: int = serial_key()
    person: str = Field(index=True)
    salt: str
    text: str = Field(sa_type=Text)
