"""Every call to a model passes a meter, which keeps the budgets and records what it used."""

import contextlib
from collections.abc import AsyncGenerator, AsyncIterator
from dataclasses import dataclass

from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message
from gateway.features.usage import budgets, ledger
from gateway.features.usage.caps import day_of
from gateway.llm.client import failures
from gateway.llm.client.client import ChatModel
from gateway.llm.client.meter import Meter
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import CUT_OFF, FAILED, ModelCall, Usage
from gateway.runtime.context import TurnContext
from gateway.storage.telemetry import instrumentation


@contextlib.asynccontextmanager
async def metered(
    ctx: TurnContext, role: str, settings: ModelSettings, estimate: int, longest_reply: int = 0
) -> AsyncIterator[Meter]:
    """`estimate` is the tokens that the model will read, and counts if the meter is told nothing better.

    Raises `OverBudget` in place of entering.
    """
    async with budgets.reserved(ctx, role, settings, Usage(estimate, longest_reply)):
        meter = Meter(settings, ctx.clock)
        untold = Usage(estimate), "stop"
        try:
            yield meter
        except BaseException as error:
            untold = (Usage(estimate), CUT_OFF) if failures.may_be_billed(error) else (Usage(), FAILED)
            raise
        finally:
            if not meter.calls:
                meter.record(*untold)
            for call in meter.calls:
                _record(ctx, role, call)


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
        model = self.model
        estimate = min(prompt.tokens, model.longest_prompt)
        async with (
            metered(self.ctx, self.role, model.settings, estimate, model.longest_reply) as meter,
            contextlib.aclosing(model.using(on_call=meter.calls.append).reply(prompt, stream)) as replies,
        ):
            async for reply in replies:
                yield reply


def _record(ctx: TurnContext, role: str, call: ModelCall) -> None:
    about = budgets.spender(ctx) | {"role": role, "day": day_of(ctx.project, call.started_at)}
    ctx.store.write_later(ledger.record, call, ctx.turn, about)
    instrumentation.model_call(ctx.seed.id, role, call)
