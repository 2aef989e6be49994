"""What a team gives back, and what it tells its callbacks."""

from dataclasses import dataclass, field
from typing import Literal

from gateway.app.sdk.hitl_callback import Decision
from gateway.app.sdk.results import Answer, ApprovalRequest, ToolCall
from gateway.core.errors import ActionError
from gateway.llm.client.usage import Usage

Status = Literal["ok", "empty", "error", "timeout", "rejected", "unseated", "limit"]
EventName = Literal[
    "agent_start",
    "agent_end",
    "handoff",
    "tool_call",
    "error",
    "emergent_forge",
    "guardrail_result",
    "limit_reached",
    "approval_requested",
    "approval_decided",
]


@dataclass(frozen=True)
class AgentCall:
    """One task of one member.

    Attributes:
        status: `ok`; `empty`; `error`; `timeout`; `rejected` by `hitl` or a guardrail; `unseated` if it has no model;
            or `limit` for one of `controls`.
        error: Why the status is not `ok`.
        answer: The member's own `Answer`, if it gave one, with its `provenance` and `fallback`.
    """

    agent: str
    input: str
    output: str = ""
    status: Status = "ok"
    error: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    duration_ms: float = 0
    answer: Answer | None = field(default=None, repr=False)


@dataclass(frozen=True)
class TeamAnswer(Answer):
    """A team's result.

    `agent_calls` is in the order in which they began. `usage` also has the manager's, merger's or chair's.
    For a `review-loop`, `approved` is whether the reviewer passed the text, and `feedback` is why they did not.
    """

    agent_calls: tuple[AgentCall, ...] = ()
    approved: bool | None = None
    feedback: str | None = None


@dataclass(frozen=True)
class TeamEvent:
    """An event for a team's callbacks.

    `agent` is the member that it is about, if any. `source` is the one whose words are handed to it.
    """

    name: EventName
    agent: str | None = None
    text: str = ""
    source: str | None = None
    call: AgentCall | None = None
    tool_call: ToolCall | None = None
    request: ApprovalRequest | None = None
    decision: Decision | None = None


class QuorumError(ActionError):
    """A missed quorum. Too few members answered. `agent_calls` says what became of each."""

    def __init__(self, problem: str, agent_calls: tuple[AgentCall, ...]) -> None:
        super().__init__(problem)
        self.agent_calls = agent_calls
