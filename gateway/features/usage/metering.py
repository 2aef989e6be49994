"""Every model call of a context is held to the daily budgets, charged to its meter and entered in the ledger."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import dataclass

from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message
from gateway.features.usage import budgets, ledger, model_health
from gateway.llm.client.client import ChatModel
from gateway.llm.client.failures import CallFailed, OutOfService, remedy_for
from gateway.llm.client.meter import Meter, Report
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import ModelCall, Usage
from gateway.llm.media.settings import AudioModel
from gateway.runtime.context import TurnContext
from gateway.storage.telemetry import instrumentation


@contextlib.asynccontextmanager
async def metered(ctx: TurnContext, role: str, model: ModelSettings, estimate: int) -> AsyncIterator[Report]:
    """One call to a model that is not a chat model. Raises `OverBudget` in place of entering."""
    async with (
        budgets.reserved(ctx, role, model, Usage(estimate)),
        _meter(ctx, role).measured(model, estimate) as report,
    ):
        with _watched(ctx, model) if isinstance(model, AudioModel) else contextlib.nullcontext():
            yield report


@contextlib.contextmanager
def _watched(ctx: TurnContext, model: ModelSettings) -> Iterator[None]:
    """The provider's words are left out, since they may repeat what was spoken. An embedder reports for itself."""
    try:
        yield
    except Exception as error:
        model_health.failed(ctx, model, remedy_for(error))
        raise
    model_health.answered(ctx, model)


@dataclass(frozen=True)
class MeteredModel:
    ctx: TurnContext
    role: str
    model: ChatModel

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def sees_images(self) -> bool:
        return self.model.sees_images

    async def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        ctx, role, model = self.ctx, self.role, self.model
        most = Usage(min(prompt.tokens, model.longest_prompt), model.longest_reply)
        async with (
            budgets.reserved(ctx, role, model.settings, most),
            contextlib.aclosing(_meter(ctx, role).reply(model, role, prompt, stream)) as replies,
        ):
            try:
                async for reply in replies:
                    if not isinstance(reply, str):
                        model_health.answered(ctx, model.settings)
                    yield reply
            except CallFailed as error:
                model_health.failed(ctx, model.settings, error.remedy, str(error))
                if model.hasty and isinstance(error, OutOfService):  # another model takes over, so nobody would notice
                    text = f"A model is out of service, and the next one answers in its place. {error}"
                    await ctx.store.write(budgets.alert_once, ctx.project, f"down {model.name}", text, ctx.seed.id)
                raise


def _meter(ctx: TurnContext, role: str) -> Meter:
    def record(call: ModelCall) -> None:
        ctx.store.write_later(ledger.record, ctx.project, call, ctx.turn, budgets.spender(ctx) | {"role": role})
        instrumentation.model_call(ctx.seed.id, role, call)

    return Meter(ctx.meter, on_call=record, clock=ctx.clock)
