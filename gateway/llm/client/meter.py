"""The meter that counts model calls, and the allowance under every limit on them."""

import contextlib
import math
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import dataclass

from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Message
from gateway.core.clock import Clock
from gateway.llm.client import failures
from gateway.llm.client.client import ChatModel
from gateway.llm.client.prices import priced
from gateway.llm.client.settings import ModelSettings
from gateway.llm.client.usage import CUT_OFF, FAILED, ModelCall, OnCall, Usage

Report = Callable[[Usage], None]
Metering = Callable[[str, ModelSettings, int], contextlib.AbstractAsyncContextManager[Report]]
"""`Meter.measured` under a role. It may refuse with `ModelDown`."""

Interceptor = Callable[[ChatModel, str, Prompt, bool], AsyncGenerator[str | Message]]
"""Stands in for a chat model's `reply`, and is also given the model and the role that it is asked in."""


@dataclass(frozen=True)
class Amount:
    """What has been used."""

    tokens: float = 0
    usd: float = 0
    calls: float = 0
    seconds: float = 0

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(**{measure: used + getattr(other, measure) for measure, used in vars(self).items()})


@dataclass(frozen=True)
class Allowance:
    """The most that may be used. A measure that is None has no limit."""

    tokens: float | None = None
    usd: float | None = None
    calls: float | None = None
    seconds: float | None = None

    @property
    def limits(self) -> dict[str, float]:
        return {measure: most for measure, most in vars(self).items() if most is not None}

    def shares(self, used: Amount) -> dict[str, float]:
        """How much of each limit that is. Rounded, so that ten dimes make a dollar."""
        return {measure: round(getattr(used, measure) / most, 12) for measure, most in self.limits.items()}

    def reached(self, used: Amount) -> list[str]:
        return [measure for measure, share in self.shares(used).items() if share >= 1]

    def __sub__(self, used: Amount) -> "Allowance":
        return Allowance(**{measure: most - getattr(used, measure) for measure, most in self.limits.items()})

    def __and__(self, other: "Allowance") -> "Allowance":
        """The tighter of the two, in each measure."""
        tighter = {measure: min(most, other.limits.get(measure, most)) for measure, most in self.limits.items()}
        return Allowance(**other.limits | tighter)


class Meter:
    """The usage of one piece of work, such as a turn or a team, against its allowance.

    Meters nest: a call is charged to each `outer` one too, and their allowances and interceptor hold here as well.
    Its owner checks it before a call, and decides what follows from a limit.
    """

    def __init__(
        self,
        outer: "Meter | None" = None,
        allowance: Allowance | None = None,
        on_call: OnCall | None = None,
        interceptor: Interceptor | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.outer, self.allowance, self._on_call = outer, allowance or Allowance(), on_call
        self._interceptor: Interceptor | None = interceptor or (outer._interceptor if outer else None)
        self._clock: Clock = clock or (outer._clock if outer else Clock())
        self.usage, self.started = Usage(), self._clock.monotonic()

    @property
    def used(self) -> Amount:
        """A cost that is not known counts as too high."""
        usd = math.inf if self.usage.cost_usd is None else self.usage.cost_usd
        return Amount(self.usage.total_tokens, usd, seconds=self._clock.monotonic() - self.started)

    @property
    def left(self) -> Allowance:
        own = self.allowance - self.used
        return own & self.outer.left if self.outer else own

    @property
    def reached(self) -> list[str]:
        return self.allowance.reached(self.used) + (self.outer.reached if self.outer else [])

    def charge(self, call: ModelCall) -> None:
        self.usage += call.usage
        if self.outer:
            self.outer.charge(call)
        if self._on_call:
            self._on_call(call)

    def reply(self, model: ChatModel, role: str, prompt: Prompt, stream: bool) -> AsyncGenerator[str | Message]:
        """A chat model's reply, with each of its attempts charged."""
        model = model.using(on_call=self.charge)
        return self._interceptor(model, role, prompt, stream) if self._interceptor else model.reply(prompt, stream)

    @contextlib.asynccontextmanager
    async def measured(self, model: ModelSettings, estimate: int) -> AsyncIterator[Report]:
        """Charges one call to any other kind of model: what is reported, or else the `estimate` of tokens read."""
        started, usages, ending = self._clock.monotonic(), [Usage(estimate)], "stop"
        try:
            yield usages.append
        except BaseException as error:
            ending = CUT_OFF if failures.may_be_billed(error) else FAILED
            raise
        finally:
            usage = Usage() if ending == FAILED else priced(model, usages[-1])
            seconds = self._clock.monotonic() - started
            self.charge(ModelCall(model.name, usage, ending, self._clock.now() - seconds, seconds))
