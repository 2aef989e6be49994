"""A launch under way: what it may spend, and all that it must remember across a wait or a restart."""

from contextvars import ContextVar
from typing import Literal

from pydantic import BaseModel

from gateway.agent.loop.turn import Turn
from gateway.features.teams.requests import LaunchRequest
from gateway.features.teams.roster import LimitReached
from gateway.llm.client.meter import Allowance, Meter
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


CURRENT_LAUNCH: ContextVar["Launch | None"] = ContextVar("within", default=None)
"""The launch whose seat is making a call, which may launch a team of its own."""


class Launch:
    """A team at work. Its clock runs only while it does, so that waiting for reviewers takes none of its time."""

    def __init__(self, request: LaunchRequest, context: BuiltInContext, state: State, outer: "Launch | None") -> None:
        self.request, self.context, self.state, self.outer = request, context, state, outer
        ctx, allowance = context.turn_context, Allowance(state.tokens, state.usd, seconds=state.seconds)
        self.meter: Meter = Meter(outer.meter if outer else ctx.meter, allowance, clock=ctx.clock)
        self.meter.usage = state.spent
        self.meter.started -= state.elapsed

    @property
    def lineage(self) -> list["Launch"]:
        """Itself, and each launch that it is nested in."""
        return [self, *(self.outer.lineage if self.outer else ())]

    @property
    def out_of_budget(self) -> bool:
        return not {"tokens", "usd"}.isdisjoint(self.meter.reached)

    @property
    def limit(self) -> Limit | None:
        if self.out_of_budget:
            return "budget_exhausted"
        return self.state.limit or ("timed_out" if "seconds" in self.meter.reached else None)

    def check_limits(self) -> None:
        if limit := self.limit:
            raise self.stop_at(limit)

    def stop_at(self, limit: Limit) -> LimitReached:
        self.state.limit = limit
        return LimitReached(REASONS[limit])

    def save(self) -> None:
        """The tool executor stores it with the next call, and when the turn waits."""
        for each in self.lineage:
            each.state.spent, each.state.elapsed = each.meter.usage, each.meter.used.seconds
            each.context.subcalls.progress = each.state.model_dump(mode="json")
