"""One library call from end to end, around whichever road its turn takes."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gateway.basics.errors import ActionError
from gateway.library import hooks
from gateway.library.answers import Answer, ApprovalRequest, FinishReason, ToolCall, calls_of, last_words
from gateway.library.calls.metering import METER
from gateway.library.calls.tidying import load_litellm, tidily
from gateway.library.calls.voice import Voice
from gateway.library.calls.watch import Watch
from gateway.library.options.choosing import demand_a_model
from gateway.loop.reasoning import without_reasoning
from gateway.loop.turn import Turn
from gateway.runtime import Runtime
from gateway.screening.signed import SignedAgentOutput
from gateway.tools.definition import File


@dataclass(frozen=True)
class Outcome:
    """Where a road left the turn. `guarded` has its calls by their ids, and `trouble` says why it has no answer."""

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


Road = Callable[[Watch, str], Awaitable[Outcome]]
"""Takes the errand's text through the loop."""


def said_so_far(turn: Turn, screened: bool) -> str:
    """For a turn that has no answer. Where answers are `screened`, words that were not stay unsaid."""
    return "" if screened else without_reasoning(last_words(turn))


async def call(watch: Watch, road: Road, gateway: Runtime | None = None) -> Answer:
    setup, errand, voice = watch.setup, watch.errand, Voice(watch, gateway)
    if not (gateway or setup.callback or errand.seed.settings.model):
        await demand_a_model()
    if not setup.callback or isinstance(errand.prompt, File):
        await load_litellm()
    watch.begin()
    previous = METER.set(watch.meter)
    try:
        async with tidily():
            with watch.trace.span(setup.surface):
                outcome = await road(watch, await voice.heard())
                answer = await voice.spoken(_answer(watch, outcome))
                await _remembered(watch, outcome.turn, answer)
    finally:
        METER.reset(previous)
        about = {"sessionId": errand.session, "personaId": errand.seed.id, "userId": errand.requester.id}
        watch.trace.enter_in_ledger(watch.meter.usage, watch.meter.model, about | {"source": setup.surface})
    if watch.pieces:
        watch.pieces.end(answer.text)
    return answer


def _answer(watch: Watch, outcome: Outcome) -> Answer:
    setup, meter, reason = watch.setup, watch.meter, outcome.finish_reason
    trouble = ActionError(f"The turn has no answer: {outcome.trouble}") if outcome.trouble else None
    problem = watch.halt or trouble or watch.limit_reached()
    if problem and setup.controls.raises(problem):
        raise problem
    output = setup.shape.parse(outcome.text) if setup.shape and reason in ("stop", "tool-calls") else None
    if reason == "stop" and meter.last and meter.last.finish_reason == "length":
        reason = "length"
    return Answer(
        id=outcome.turn.id,
        text=outcome.text,
        finish_reason=reason,
        tool_calls=calls_of(outcome.turn, outcome.guarded),
        usage=meter.usage,
        provider=meter.model.provider,
        model=meter.model.model,
        fallback=meter.fallback,
        output=output,
        untrusted=outcome.turn.untrusted or watch.errand.untrusted,
        files=outcome.files,
        approvals=outcome.approvals,
        signed=outcome.signed,
        provenance=outcome.provenance,
        public_key=outcome.public_key,
        trace=watch.trace.events,
    )


async def _remembered(watch: Watch, turn: Turn, answer: Answer) -> None:
    """What the provider gives back counts as trusted, so it is never told what is not."""
    if (provider := watch.setup.memory_provider) and answer.finish_reason in ("stop", "length"):
        if not watch.errand.untrusted:
            await hooks.observe(provider, "user", turn.request)
        if not answer.untrusted:
            await hooks.observe(provider, "assistant", answer.text)
