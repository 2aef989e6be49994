"""What reviewers are asked, and what their answers leave behind."""

from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from gateway.core.people import Actor
from gateway.core.tool.signature import Arguments
from gateway.storage.db.columns import Row, json_field, serial_key
from gateway.storage.db.documents import CallRequest, Rationale

QUESTION_OF = "question "  # with a call's id, the subject of the question that it asked
OVERRUNNING = "overrunning"
"""The `outcome` of a call that has timed out and is still running."""

RETURNED = "returned"
"""The `outcome` of a request that was denied with "Send back"."""


class Kind(StrEnum):
    CALL = "call"
    REVIEW = "review"
    TASK = "task"
    OUTCOME = "outcome"
    ACCESS = "access"
    POST = "post"
    SHARE = "share"
    DEFINITION = "definition"
    QUESTION = "question"
    HANDOFF = "handoff"
    SIGN_IN = "sign-in"
    CONFIRMATION = "confirmation"


class Status(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    CANCELLED = "cancelled"


class Approval(Row, table=True):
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
    request: CallRequest = json_field(CallRequest)
    rationale: Rationale = json_field(Rationale)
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


class Grant(Row, table=True):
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


class Flag(Row, table=True):
    __tablename__ = "flags"

    seed: str = Field(primary_key=True)
    tool: str = Field(primary_key=True)
    flagged_by: str
    flagged_at: float


class RuleUse(Row, table=True):
    """A call that counts towards a rule's limit."""

    __tablename__ = "rule_uses"
    __table_args__ = (Index("rule_uses_by_person", "seed", "rule", "person", "at"),)

    id: int = serial_key()
    seed: str
    rule: str
    person: str
    at: float


class Admission(Row, table=True):
    """A stranger whom reviewers let talk to a seed."""

    __tablename__ = "admissions"

    seed: str = Field(primary_key=True)
    person: str = Field(primary_key=True)
    name: str
    admitted_at: float
