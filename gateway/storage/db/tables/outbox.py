"""What chats should show."""

from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from channels.content import Content
from channels.events import Place
from gateway.storage.db.columns import Row, json_field, serial_key
from gateway.storage.db.documents import Receipt


class Delivery(StrEnum):
    DUE = "due"
    SENT = "sent"
    FAILED = "failed"
    CANCELLED = "cancelled"


class OutboundMessage(Row, table=True):
    """What a chat should show. It is due until `receipts` match `content`, and again whenever that changes.

    Posts of one `topic` are copies that change together. `key` lets a platform recognise a repeated send.
    """

    __tablename__ = "outbox"
    __table_args__ = (Index("outbox_by_status", "status", "account", "chat", "draft", "id"),)

    id: int = serial_key()
    account: str
    chat: str
    place: Place = json_field(Place)
    topic: str | None = Field(None, index=True)
    seed: str | None = None
    person: str | None = None
    content: Content = json_field(Content)
    draft: bool = False
    revision: int = 1
    status: str = Delivery.DUE
    key: str
    receipts: tuple[Receipt, ...] = json_field(tuple[Receipt, ...], default=())
    failures: int = 0
    error: str | None = None
    asked_at: float | None = None
    created_at: float
    due_since: float


class ConsoleMessage(Row, table=True):
    """The console's own chat history. `version` rises across the table with every change, so readers can follow it.

    `search_text` is its words and the names of its files, case-folded, since SQLite folds only A to Z.
    """

    __tablename__ = "console_messages"
    __table_args__ = (
        Index("console_messages_by_chat", "chat", "id"),
        Index("console_messages_by_person", "person", "id", "chat"),
    )

    id: int = serial_key()
    key: str = Field(unique=True)
    chat: str
    version: int = Field(index=True)
    person: str
    from_person: bool = False
    content: Content | None = json_field(Content, default=None)
    created_at: float
    search_text: str | None = None


class ConsoleUpload(Row, table=True):
    """A file that was attached in the console. `message` is the key of the message that it was sent with, if it was.

    Only a picture that browsers can show has a `mime`. `data` comes last, so that the rest can be read without it.
    """

    __tablename__ = "console_uploads"

    id: int = serial_key()
    key: str = Field(unique=True)
    person: str
    message: str | None = Field(None, index=True)
    name: str
    mime: str
    size: int
    created_at: float
    data: bytes


class PostedMessage(Row, table=True):
    """A platform's message that shows the post of the run `turn`. A thread under it has the same id."""

    __tablename__ = "posted_messages"

    account: str = Field(primary_key=True)
    chat: str = Field(primary_key=True)
    message: str = Field(primary_key=True)
    turn: str
    at: float
