"""The tables. Times are seconds since 1970. Every row that holds someone's text names them in `person`."""

from enum import StrEnum

from pydantic import JsonValue
from sqlalchemy import Index, Text
from sqlmodel import Field, SQLModel

from channels.content import Content
from channels.events import Place
from gateway.basics.people import Actor
from gateway.loop.turn import Turn
from gateway.store.columns import json_field, serial_key
from gateway.store.documents import Grounds, Origin, Receipt, Request
from gateway.tools.running import Result
from gateway.tools.signature import Arguments


class Note(SQLModel, table=True):
    """A small fact, such as the public key or what an adapter has to remember."""

    __tablename__ = "notes"

    key: str = Field(primary_key=True)
    value: str


class Process(SQLModel, table=True):
    """A process's lease. All that it has claimed is free once this expires."""

    __tablename__ = "processes"

    id: str = Field(primary_key=True)
    label: str
    serves: bool
    expires_at: float


class AccountState(SQLModel, table=True):
    """`owner` is the process that connects it. Nothing sent from `first_heard` to `heard_until` was missed."""

    __tablename__ = "accounts"

    name: str = Field(primary_key=True)
    owner: str | None = None
    state: str = "connecting"
    detail: str = ""
    first_heard: float | None = None
    heard_until: float | None = None


class InboxEntry(SQLModel, table=True):
    """Something that was dealt with, and must not be again."""

    __tablename__ = "inbox"

    key: str = Field(primary_key=True)
    received_at: float


class Conversation(SQLModel, table=True):
    """One seed in one place. `counter` numbers its turns, and those up to `cleared` are forgotten."""

    __tablename__ = "conversations"
    __table_args__ = (Index("conversations_by_account", "account", "last_sent_at"),)

    id: str = Field(primary_key=True)
    seed: str
    account: str
    place: Place = json_field(Place)
    counter: int = 0
    cleared: int = 0
    bot_streak: int = 0
    first_sent_at: float
    last_sent_at: float


class TurnStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    ENDED = "ended"


class TurnRow(SQLModel, table=True):
    """The queue and the history in one: a conversation's turns run, and are remembered, in order of `position`.

    `interruptions` counts the runs that were cut off, as by a crash, since it last got anywhere.
    """

    __tablename__ = "turns"
    __table_args__ = (
        Index("turns_in_order", "conversation", "position"),
        Index("turns_by_status", "status", "conversation", "position"),
    )

    id: str = Field(primary_key=True)
    conversation: str
    position: int
    person: str
    status: str = TurnStatus.QUEUED
    owner: str | None = None
    epoch: int = 0
    interruptions: int = 0
    stopping: bool = False
    waits_on: str | None = Field(None, index=True)
    created_at: float
    origin: Origin = json_field(Origin)
    turn: Turn = json_field(Turn)


class CallRow(SQLModel, table=True):
    """A call that the guard did not refuse. With `started_at` and no `result`, it may be running."""

    __tablename__ = "calls"

    id: str = Field(primary_key=True)
    turn: str = Field(index=True)
    person: str
    tool: str
    arguments: Arguments = json_field(Arguments)
    tier: int
    reviewers: str
    grounds: Grounds = json_field(Grounds)
    approval: str | None = Field(None, index=True)
    started_at: float | None = None
    result: Result | None = json_field(Result, default=None)


class Kind(StrEnum):
    CALL = "call"
    REVIEW = "review"
    OUTCOME = "outcome"
    ACCESS = "access"


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class Approval(SQLModel, table=True):
    """A question for reviewers: may this call run, was that one fine, did it run at all, may this person talk?

    `subject` is the same for the same question. `requesters` are those who joined or edited it, besides `person`.
    `due_at` is when it next escalates or expires. `outcome` is "running", or how the call ended.
    """

    __tablename__ = "approvals"
    __table_args__ = (
        Index("approvals_by_status", "status", "conversation"),
        Index("approvals_in_order", "status", "created_at", "id"),
        Index("approvals_by_kind", "kind", "created_at"),
    )

    id: str = Field(primary_key=True)
    kind: str
    status: str = Status.PENDING
    version: int = 1
    revision: int = 1
    subject: str = Field(index=True)
    seed: str
    conversation: str
    person: str
    tool: str | None = None
    arguments: Arguments = json_field(Arguments, default_factory=dict)
    request: Request = json_field(Request)
    grounds: Grounds = json_field(Grounds)
    reviewers: str
    escalated_to: str | None = None
    requesters: tuple[Actor, ...] = json_field(tuple[Actor, ...], default=())
    editor: Actor | None = json_field(Actor, default=None)
    votes: tuple[Actor, ...] = json_field(tuple[Actor, ...], default=())
    closed_by: Actor | None = json_field(Actor, default=None)
    note: str | None = None
    outcome: str | None = None
    created_at: float
    expires_at: float | None = None
    due_at: float | None = Field(None, index=True)


class Grant(SQLModel, table=True):
    __tablename__ = "grants"
    __table_args__ = (Index("grants_by_tool", "conversation", "tool"),)

    id: int = serial_key()
    conversation: str
    tool: str
    person: str
    rule: str
    reviewers: str
    granted_by: Actor = json_field(Actor)
    expires_at: float


class Flag(SQLModel, table=True):
    __tablename__ = "flags"

    seed: str = Field(primary_key=True)
    tool: str = Field(primary_key=True)
    flagged_by: str
    flagged_at: float


class RuleUse(SQLModel, table=True):
    """A call that counts towards a rule's limit."""

    __tablename__ = "rule_uses"
    __table_args__ = (Index("rule_uses_by_person", "seed", "rule", "person", "at"),)

    id: int = serial_key()
    seed: str
    rule: str
    person: str
    at: float


class Admission(SQLModel, table=True):
    """A stranger whom reviewers let talk to a seed."""

    __tablename__ = "admissions"

    seed: str = Field(primary_key=True)
    person: str = Field(primary_key=True)
    name: str
    admitted_at: float


class Delivery(StrEnum):
    DUE = "due"
    SENT = "sent"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Post(SQLModel, table=True):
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


class ConsoleMessage(SQLModel, table=True):
    """The console's own chat history. `version` rises across the table with every change, so readers can follow it."""

    __tablename__ = "console_messages"
    __table_args__ = (Index("console_messages_by_chat", "chat", "id"),)

    id: int = serial_key()
    key: str = Field(unique=True)
    chat: str
    version: int = Field(index=True)
    person: str
    from_person: bool = False
    content: Content | None = json_field(Content, default=None)
    created_at: float


class AuditEntry(SQLModel, table=True):
    __tablename__ = "audit"

    seq: int = serial_key()
    at: str
    action: str = Field(index=True)
    seed: str | None = None
    actor: str | None = None
    details: dict[str, JsonValue] = json_field(dict[str, JsonValue])
    text_hash: str | None = None
    previous: str
    hash: str
    signature: str


class AuditText(SQLModel, table=True):
    """People's text lies beside the chain, so that it can be erased without breaking it."""

    __tablename__ = "audit_texts"

    seq: int = serial_key()
    person: str = Field(index=True)
    salt: str
    text: str = Field(sa_type=Text)
