"""Schedules, their occurrences, and webhooks' deliveries."""

from typing import Literal

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Index
from sqlmodel import Field

from gateway.core.people import Actor
from gateway.storage.db.columns import Row, json_field


class Timing(BaseModel):
    """When a schedule falls due. It has one of `cron`, `every` and `at`."""

    model_config = ConfigDict(frozen=True)

    zone: str
    cron: str | None = None
    every: float | None = None
    at: float | None = None


class Plan(BaseModel):
    """What a schedule does.

    It has a `prompt` or a `text`. One that was set in chat has an `owner`, and may be `untrusted`.
    It runs in the conversation that it was `asked_in`, which may not be where it posts.

    A reminder that was asked for after a `delay` keeps that, in case the clock was wrong.
    """

    model_config = ConfigDict(frozen=True)

    timing: Timing
    grace: float
    to: tuple[str, ...]
    approve: bool | Literal["auto"]
    prompt: str | None = None
    text: str | None = None
    owner: Actor | None = None
    member: bool = False  # the platform vouched for the owner
    untrusted: bool = False
    delay: float | None = None
    asked_in: str | None = None


class Schedule(Row, table=True):
    """A copy of a seed's entry, or something that `person` set in `conversation`.

    `due_at` is its next occurrence. `wake_at` is the same, but none while it is paused, and later while that occurrence
    waits for the run before it, which is `turn`. `held_for` is why it was held back.
    `failures` counts those in a row.
    """

    __tablename__ = "schedules"

    seed: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    person: str | None = Field(None, index=True)
    conversation: str | None = Field(None, index=True)
    plan: Plan = json_field(Plan)
    due_at: float | None = None
    wake_at: float | None = Field(None, index=True)
    paused: bool = False
    held_for: str | None = None
    failures: int = Field(0, index=True)
    turn: str | None = None
    last_at: float | None = None
    last_ending: str | None = None
    created_at: float


class Occurrence(Row, table=True):
    """The claim on a time at which a schedule ran."""

    __tablename__ = "occurrences"

    seed: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    due_at: float = Field(primary_key=True)


class HookDelivery(Row, table=True):
    """A webhook delivery that was accepted. `key` is a digest of the sender's id for it."""

    __tablename__ = "hook_deliveries"
    __table_args__ = (Index("hook_deliveries_in_order", "seed", "name", "at"),)

    seed: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    at: float
