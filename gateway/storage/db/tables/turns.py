"""Conversations, with their turns and calls."""

from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from channels.events import Message, Place
from gateway.agent.loop.turn import Turn
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments
from gateway.storage.db.columns import Row, json_field, serial_key
from gateway.storage.db.documents import Origin, Outcome, PromptAddition, Rationale


class InboxEntry(Row, table=True):
    """Something that was dealt with, and must not be again."""

    __tablename__ = "inbox"

    key: str = Field(primary_key=True)
    received_at: float


class MessagePart(Row, table=True):
    """A picture of an album or a piece of a long paste, for the moment in which it waits for the others."""

    __tablename__ = "message_parts"

    id: int = serial_key()
    key: str
    account: str
    person: str
    received_at: float
    message: Message = json_field(Message)


class Conversation(Row, table=True):
    """One seed in one place. `counter` numbers its turns, and those up to `cleared` are forgotten.

    A seed that `has_left` a thread hears only mentions there.
    """

    __tablename__ = "conversations"
    __table_args__ = (Index("conversations_by_account", "account", "last_sent_at"),)

    id: str = Field(primary_key=True)
    seed: str
    account: str
    place: Place = json_field(Place)
    counter: int = 0
    cleared: int = 0
    bot_streak: int = 0
    has_left: bool = False
    first_sent_at: float
    last_sent_at: float


class TurnStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    HELD = "held"  # while its seed is paused
    ENDED = "ended"


class TurnRow(Row, table=True):
    """A stored turn.

    The queue and the history in one: a conversation's turns run, and are remembered, in order of `position`.

    `interruptions` counts the runs that were cut off, as by a crash, since it last got anywhere.
    `outcome` is set when it ends. A chat's turns from before 0.4 have none.
    """

    __tablename__ = "turns"
    __table_args__ = (
        Index("turns_in_order", "conversation", "position"),
        Index("turns_by_status", "status", "conversation", "position"),
        Index("turns_by_time", "created_at", "id"),
        Index("turns_by_person", "person", "created_at", "id"),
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
    outcome: Outcome | None = json_field(Outcome, default=None)
    context: tuple[PromptAddition, ...] | None = json_field(tuple[PromptAddition, ...], default=None)


class CallRow(Row, table=True):
    """A call that the guard did not refuse. With `started_at` and no `result`, it may be running."""

    __tablename__ = "calls"
    __table_args__ = (Index("calls_by_tool", "tool", "started_at"),)

    id: str = Field(primary_key=True)
    turn: str = Field(index=True)
    person: str
    tool: str
    arguments: Arguments = json_field(Arguments)
    tier: int
    reviewers: str
    rationale: Rationale = json_field(Rationale)
    approval: str | None = Field(None, index=True)
    started_at: float | None = None
    result: Result | None = json_field(Result, default=None)
