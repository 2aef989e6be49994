"""Counts every model call that a turn causes, wherever in the gateway it is made."""

import contextlib
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from gateway.agent.loop.agent import ModelDown
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message
from gateway.app.sdk.errors import ModelError
from gateway.app.sdk.hooks import OnFallback, called
from gateway.app.sdk.results import Fallback, Hop
from gateway.llm.client.backends import Options
from gateway.llm.client.client import ChatModel
from gateway.llm.client.pool import ModelPool
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import ModelCall, OnCall, Usage

log = logging.getLogger(__name__)


@dataclass
class Meter:
    """While it is `answering`, the request under way is the turn's own, and not a judge's or a team's.

    Those others pass through `amend`, which is given the model's name too.
    """

    sampling: Options
    on_call: OnCall
    on_fallback: OnFallback | None
    amend: Callable[[Prompt, str], Awaitable[Prompt]] | None = None
    answering: bool = False
    most_tokens: int | None = None
    usage: Usage = field(default_factory=Usage)
    last: ModelCall | None = None
    failure: ModelDown | None = None
    hops: list[Hop] = field(default_factory=list)

    @property
    def model(self) -> Hop:
        return self.hops[-1] if self.hops else Hop("", "", ok=False)

    @property
    def fallback(self) -> Fallback | None:
        moved_on = any(not hop.ok for hop in self.hops[:-1])
        return Fallback(tuple(self.hops), self.model.provider, self.model.model) if moved_on else None

    def count(self, call: ModelCall) -> None:
        self.usage += call.usage
        self.on_call(call)

    async def answer(self, model: ChatModel, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        """Text that a program has been given cannot be taken back, so a broken stream does not start over."""
        await self._announce(model.name)
        model = model.using(self.sampling, on_call=lambda call: setattr(self, "last", call), restarts=False)
        if self.most_tokens and self.most_tokens < model.longest_reply:
            model = model.using({"max_tokens": self.most_tokens})
        try:
            async with contextlib.aclosing(model.reply(prompt, stream)) as replies:
                async for reply in replies:
                    yield reply
        except ModelDown as error:
            self.failure = error
            self.hops.append(Hop.of(model.name, ok=False))
            raise
        if self.model != (hop := Hop.of(model.name, ok=True)):
            self.hops.append(hop)

    async def aside(self, model: ChatModel, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        prompt = await self.amend(prompt, model.name) if self.amend else prompt
        async with contextlib.aclosing(model.reply(prompt, stream)) as replies:
            async for reply in replies:
                yield reply

    async def _announce(self, successor: str) -> None:
        failure, self.failure = self.failure, None
        if failure and self.on_fallback:
            try:
                await called(self.on_fallback, ModelError(str(failure)), successor)
            except Exception:
                log.exception("on_fallback failed, and is ignored")


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)


class _Metered(ChatModel):
    def reply(self, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        model = ChatModel(**vars(self))
        if not (meter := METER.get()):
            return model.reply(prompt, stream)
        model = model.using(on_call=meter.count)
        return (meter.answer if meter.answering and not prompt.whole else meter.aside)(model, prompt, stream)


class MeteredPool(ModelPool):
    """Its models report to whichever meter is current when they are asked."""

    async def get(self, settings: ModelSettings | None) -> ChatModel:
        return _Metered(**vars(await super().get(settings)))
