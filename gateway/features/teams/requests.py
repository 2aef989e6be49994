"""What a model asks of `launch_agency`, and how it is told no."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from gateway.core.settings import Count, Many, Settings
from gateway.core.tool.definition import ToolError
from gateway.core.tool.signature import BadArguments, faults_in
from gateway.features.teams.plans import USUAL_ROUNDS, Plan, Seat, strategy_of

LAUNCH_AGENCY = "launch_agency"
LONGEST_TEXT = 8000

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_TEXT)]
Code = Literal[
    "depth_exceeded",
    "too_many_seats",
    "concurrency_exceeded",
    "unknown_tool",
    "tool_not_allowed",
    "seat_form_unsupported",
    "unknown_member",
    "member_unavailable",
    "duplicate_member",
    "budget_unavailable",
    "parent_launch_closed",
]


class Refused(ToolError):
    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(f"{code}: {reason}")


class _RequestModel(Settings):
    """The base of the request models. The published names are camelCase, and snake_case is read as well."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class SeatRequest(_RequestModel):
    role: Text
    instructions: Text | None = None
    agent_key: Text | None = None
    persona_id: Text | None = None
    brief: Text | None = None
    tools: Many[str] = ()
    depends_on: Many[str] = ()

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if [self.instructions, self.agent_key, self.persona_id].count(None) != 2:
            raise ValueError("give exactly one of `instructions`, `agentKey` and `personaId`")
        if self.instructions and self.brief:
            raise ValueError("`brief` goes with `agentKey` or `personaId`. Put it in the `instructions`")
        return self

    @property
    def form(self) -> str:
        return "agentKey" if self.agent_key else "personaId" if self.persona_id else "instructions"

    @property
    def member(self) -> str | None:
        """Who is seated, if it is someone who exists outside the team."""
        name = self.agent_key or self.persona_id
        return name and f"{self.form} `{name}`"


class LaunchRequest(_RequestModel):
    goal: Text
    seats: Many[SeatRequest]
    strategy: str | None = None
    max_rounds: Annotated[int, Field(ge=1, le=USUAL_ROUNDS)] = USUAL_ROUNDS
    budget_usd: Annotated[float, Field(gt=0)] | None = None
    max_tokens: Count | None = None
    deadline_ms: Count | None = None

    @classmethod
    def read(cls, given: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise BadArguments(f"invalid_arguments: {faults_in(error).replace('Value error, ', '')}") from None

    @model_validator(mode="after")
    def _makes_a_plan(self) -> Self:
        for role, count in Counter(seat.role for seat in self.seats).items():
            if count > 1:
                raise ValueError(f"{count} seats have the role `{role}`. Give each its own")
        self.plan()
        return self

    def plan(self) -> Plan:
        seats = {seat.role: Seat((seat.instructions or seat.brief or "")[:200], seat.depends_on) for seat in self.seats}
        return Plan(strategy_of(self.strategy, seats), seats, self.max_rounds)
