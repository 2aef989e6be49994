"""What a library call gives back."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gateway.agent.loop.turn import Turn
from gateway.core.tool.definition import File
from gateway.core.tool.signature import BadArguments
from gateway.llm.client.usage import Usage
from gateway.security.guard.validation import parse_arguments
from gateway.security.guardrails.signed_output import SignedAgentOutput
from gateway.storage.db.tables import CallRow

FinishReason = Literal["stop", "length", "tool-calls", "blocked", "limit", "waiting", "error"]


@dataclass(frozen=True)
class ToolCall:
    """A call of the model's. `arguments` are those that ran, and `result` is what the model was told.

    It is `ok` if it ran to its end: not if it was refused, denied, failed or still waits.
    """

    name: str
    arguments: Mapping[str, Any]
    result: str | None = None
    ok: bool = False


@dataclass(frozen=True)
class Hop:
    """One model that was tried."""

    provider: str
    model: str
    ok: bool

    @classmethod
    def of(cls, name: str, ok: bool) -> "Hop":
        provider, slash, model = name.partition("/")
        return cls(provider if slash else "", model if slash else name, ok)


@dataclass(frozen=True)
class Fallback:
    """The models that were tried, in order."""

    hops: tuple[Hop, ...]
    final_provider: str
    final_model: str
    fired: bool = True


@dataclass(frozen=True)
class ApprovalRequest:
    """A call that needs a decision. `reasons` is why, and `message` is what the requester asked.

    A `Gateway` also lists other kinds, such as a draft of a `post`, or a request for `access`.
    `repeats` is the card's warning that an identical call has run or is waiting.
    `task_tools` is what a task grant would cover, or for the kind `task`, what ran under one.
    """

    id: str
    tool: str
    arguments: Mapping[str, Any]
    reasons: tuple[str, ...]
    preview: str | None
    seed: str
    requester: str
    message: str
    revision: int = 1
    kind: str = "call"
    repeats: str | None = None
    task_tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Answer:
    """The end of one turn.

    Attributes:
        text: The answer, or a notice if there is none.
        finish_reason: `stop`; `length` if the model ran out of tokens; `tool-calls` if it ran out of steps;
            `blocked` by a guardrail; `limit` for one of `controls`; `waiting` for reviewers; or a team's `error`.
        usage: Of every model call that the turn caused, an auditor's and a launched team's too.
        fallback: None unless another model had to take over.
        output: The validated value, if `output` was given.
        untrusted: Whether content from outside may have shaped the text.
        files: What tools returned as a `File`, and the spoken answer to a voice note.
        approvals: What a `Gateway`'s turn waits for.
        provenance: The turn's stretch of the audit chain, if `provenance` is on. `public_key` verifies it.
        trace: The model and tool calls with their times, if `observability.trace_events` is on.
    """

    id: str
    text: str
    finish_reason: FinishReason
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = field(default_factory=Usage)
    provider: str = ""
    model: str = ""
    fallback: Fallback | None = None
    output: Any = None
    untrusted: bool = False
    files: tuple[File, ...] = ()
    approvals: tuple[ApprovalRequest, ...] = ()
    signed: SignedAgentOutput | None = field(default=None, repr=False)
    provenance: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)
    public_key: str | None = field(default=None, repr=False)
    trace: tuple[Mapping[str, Any], ...] = field(default=(), repr=False)

    @property
    def status(self) -> Literal["answered", "waiting"]:
        return "waiting" if self.finish_reason == "waiting" else "answered"


def calls_of(turn: Turn, rows: Iterable[CallRow]) -> tuple[ToolCall, ...]:
    """`rows` has the calls that the guard let through or put to reviewers."""
    guarded = {
        row.id: ToolCall(row.tool, row.arguments, row.result.text, row.result.ending == "done")
        for row in rows
        if row.result
    }
    asked = [call["function"] for message in turn.messages("assistant") for call in message.get("tool_calls") or ()]
    results = {number: message["content"] for number, message in enumerate(turn.messages("tool"))}
    return tuple(
        guarded.get(f"{turn.id}-{number}") or ToolCall(call["name"], as_given(call["arguments"]), results.get(number))
        for number, call in enumerate(asked)
    )


def as_given(arguments: str) -> dict[str, Any]:
    """Empty if the model wrote something other than a JSON object."""
    with contextlib.suppress(BadArguments):
        return parse_arguments(arguments)
    return {}
