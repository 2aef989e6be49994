"""One library call from end to end, around whichever backend its turn takes."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Turn
from gateway.app.sdk import hooks
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.calls.voice import Voice
from gateway.app.sdk.options.models import demand_a_model
from gateway.app.sdk.results import Answer, ApprovalRequest, FinishReason, ToolCall, calls_of, last_words
from gateway.core.errors import ActionError
from gateway.core.tool.definition import File
from gateway.llm.client.sdk import load_litellm
from gateway.runtime.runtime import Runtime
from gateway.security.guardrails.signed_output import SignedAgentOutput


@dataclass(frozen=True)
class Outcome:
    """Where a backend left the turn. `guarded` has its calls by their ids, and `trouble` says why it has no answer."""

    turn: Turn
    finish_reason: FinishReason
    text: str = ""
    guarded: Mapping[str, ToolCall] = field(default_factory=dict)
    files: tuple[File, ...] = ()
    approvals: tuple[ApprovalRequest, ...] = ()
    signed: SignedAgentOutput | None = None
    provenance: tuple[Mapping[str, Any], ...] = ()
    public_key: str | None = None
    trouble: str | None = None


Backend = Callable[[RunHooks, str], Awaitable[Outcome]]
"""Takes the request's text through the loop."""


def said_so_far(turn: Turn, screened: bool) -> str:
    """For a turn that has no answer. Where answers are `screened`, words that were not stay unsaid."""
    return "" if screened else without_reasoning(last_words(turn))


async def call(watch: RunHooks, backend: Backend, gateway: Runtime | None = None) -> Answer:
    setup, turn_request, voice = watch.setup, watch.turn_request, Voice(watch, gateway)
    if not (gateway or setup.callback or turn_request.seed.settings.model):
        await demand_a_model()
    if not setup.callback or isinstance(turn_request.prompt, File):
        await load_litellm()
    watch.begin()
    try:
        with watch.trace.span(setup.surface):
            outcome = await backend(watch, await voice.heard())
            answer = await voice.spoken(_answer(watch, outcome))
            await _remembered(watch, outcome.turn, answer)
    finally:
        about = {
            "sessionId": turn_request.session,
            "personaId": turn_request.seed.id,
            "userId": turn_request.requester.id,
        }
        watch.trace.enter_in_ledger(watch.meter.usage, watch.model, about | {"source": setup.surface})
    if watch.pieces:
        watch.pieces.end(answer.text)
    return answer


def _answer(watch: RunHooks, outcome: Outcome) -> Answer:
    setup, meter, reason = watch.setup, watch.meter, outcome.finish_reason
    trouble = ActionError(f"The turn has no answer: {outcome.trouble}") if outcome.trouble else None
    problem = watch.halt or trouble or watch.limit_reached()
    if problem and setup.controls.raises(problem):
        raise problem
    output = setup.shape.parse(outcome.text) if setup.shape and reason in ("stop", "tool-calls") else None
    if reason == "stop" and watch.last and watch.last.finish_reason == "length":
        reason = "length"
    return Answer(
        id=outcome.turn.id,
        text=outcome.text,
        finish_reason=reason,
        tool_calls=calls_of(outcome.turn, outcome.guarded),
        usage=meter.usage,
        provider=watch.model.provider,
        model=watch.model.model,
        fallback=watch.fallback,
        output=output,
        untrusted=outcome.turn.untrusted or watch.turn_request.untrusted,
        files=outcome.files,
        approvals=outcome.approvals,
        signed=outcome.signed,
        provenance=outcome.provenance,
        public_key=outcome.public_key,
        trace=watch.trace.events,
    )


async def _remembered(watch: RunHooks, turn: Turn, answer: Answer) -> None:
    """What the provider gives back counts as trusted, so it is never told what is not."""
    if (provider := watch.setup.memory_provider) and answer.finish_reason in ("stop", "length"):
        if not watch.turn_request.untrusted:
            await hooks.observe(provider, "user", turn.request)
        if not answer.untrusted:
            await hooks.observe(provider, "assistant", answer.text)
