"""A launch under way: what it may spend, and all that it must remember across a wait or a restart."""

import math
from collections.abc import Callable
from contextvars import ContextVar
from typing import Literal

from pydantic import BaseModel

from gateway.agent.loop.turn import Turn
from gateway.features.teams.requests import LaunchRequest
from gateway.features.teams.roster import LimitReached
from gateway.features.usage.caps import Amount
from gateway.llm.client.usage import Usage
from gateway.runtime.context import BuiltInContext

Limit = Literal["budget_exhausted", "timed_out"]
REASONS: dict[Limit, str] = {
    "budget_exhausted": "The team's budget is spent.",
    "timed_out": "The team ran out of time.",
}


class Step(BaseModel):
    """One task of a seat's, or of the lead's if it has no `role`. Its `turn` is kept only while it is unfinished."""

    role: str | None
    turn: Turn | None
    answer: str | None = None
    failure: str | None = None
    usage: Usage = Usage()


class State(BaseModel):
    """What a launch has to remember.

    The first three are its allowance. `spent` includes what its `nested` launches spend.
    """

    tokens: int
    usd: float | None
    seconds: float
    spent: Usage = Usage()
    elapsed: float = 0
    limit: Limit | None = None
    steps: dict[str, Step] = {}
    nested: set[str] = set()


WITHIN: ContextVar["Launch | None"] = ContextVar("within", default=None)
"""The launch whose seat is making a call, which may launch a team of its own."""

TURN_BUDGET: ContextVar[Callable[[], Amount] | None] = ContextVar("turn_budget", default=None)
"""Says what is left, where a program limits the whole turn."""


class Launch:
    """A team at work.

    Its clock runs only while it does, so that waiting for reviewers takes none of its time.
    """

    def __init__(self, request: LaunchRequest, context: BuiltInContext, state: State, outer: "Launch | None") -> None:
        self.request, self.context, self.state, self.outer = request, context, state, outer
        self._clock = context.turn_context.clock
        self._started = self._clock.monotonic() - state.elapsed

    @property
    def lineage(self) -> list["Launch"]:
        """Itself, and each launch that it is nested in."""
        return [self, *(self.outer.lineage if self.outer else ())]

    @property
    def seconds_left(self) -> float:
        return min(each.state.seconds - (self._clock.monotonic() - each._started) for each in self.lineage)

    @property
    def left(self) -> Amount:
        """A cost that is not known counts as too high."""
        state, cost = self.state, self.state.spent.cost_usd
        usd = math.inf if state.usd is None else 0 if cost is None else state.usd - cost
        return Amount(state.tokens - state.spent.total_tokens, usd)

    @property
    def out_of_budget(self) -> bool:
        return any(each.left.tokens <= 0 or each.left.usd <= 0 for each in self.lineage)

    @property
    def limit(self) -> Limit | None:
        if self.out_of_budget:
            return "budget_exhausted"
        return self.state.limit or ("timed_out" if self.seconds_left <= 0 else None)

    def check_limits(self) -> None:
        if limit := self.limit:
            raise self.cut(limit)

    def cut(self, limit: Limit) -> LimitReached:
        self.state.limit = limit
        return LimitReached(REASONS[limit])

    def spend(self, usage: Usage) -> None:
        for each in self.lineage:
            each.state.spent += usage

    def save(self) -> None:
        """The tool executor stores it with the next call, and when the turn waits."""
        for each in self.lineage:
            each.state.elapsed = self._clock.monotonic() - each._started
            each.context.subcalls.progress = each.state.model_dump(mode="json")
