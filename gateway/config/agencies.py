"""A seed's `agencies`: whether it launches teams, and within which bounds."""

from collections.abc import Collection, Mapping
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from gateway.config.cognition import Personality, SoulFile
from gateway.config.faults import Findings
from gateway.core.settings import Many, Settings, is_off, is_on, suggest
from gateway.llm.client.settings import ModelSettings

SHORTEST_DEADLINE_MS = 1000
Milliseconds = Annotated[int, Field(ge=SHORTEST_DEADLINE_MS, le=3_600_000)]


class Persona(Settings):
    """The keys of a seed that go with it to a seat."""

    bare = "instructions"

    name: str | None = None
    """The member's name."""
    instructions: str
    """Its system prompt."""
    personality: Personality | None = None
    """Its traits."""
    soul: SoulFile | None = None
    """Its SOUL.md."""
    model: ModelSettings | None = None
    """Its model."""


def _no_reviewers_of_its_own(value: object) -> None:
    raise ValueError("a team's calls go to whoever reviews its parent's. Remove this, and set `hitl` or `reviewers`")


class Agencies(Settings):
    """A seed's settings for teams."""

    launch: bool = False
    """Gives the seed `launch_agency`."""
    max_depth: Annotated[int, Field(ge=1, le=4)] = 2
    """How deep teams may nest."""
    max_seats: Annotated[int, Field(ge=1, le=12)] = 5
    """The members of one team."""
    max_concurrent: Annotated[int, Field(ge=1, le=4)] = 1
    """The teams at work in one conversation."""
    budget_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    """The share of the remaining budget that one team may use."""
    max_launch_tokens: Annotated[int, Field(ge=2000)] = 200_000
    """Tokens for all teams of one turn."""
    max_launch_cost_usd: Annotated[float, Field(gt=0)] | None = None
    """Dollars for all teams of one turn."""
    default_deadline_ms: Milliseconds = 120_000
    """A team's time, not counting waits for reviewers."""
    max_deadline_ms: Milliseconds = 600_000
    """The most time that a team may ask for."""
    members: Mapping[str, Persona] = {}
    """Who may be seated by `agentKey`."""
    personas: Many[str] = ()
    """The seeds that may be seated by `personaId`."""
    hitl: Annotated[None, BeforeValidator(_no_reviewers_of_its_own)] = None
    """Refused, since the seed's reviewers decide for its teams."""

    @model_validator(mode="after")
    def _deadlines_agree(self) -> Self:
        if "default_deadline_ms" in self.model_fields_set and self.default_deadline_ms > self.max_deadline_ms:
            raise ValueError(f"`default_deadline_ms` is above `max_deadline_ms`. Write {self.max_deadline_ms} or less")
        return self

    @property
    def models(self) -> list[ModelSettings]:
        return [member.model for member in self.members.values() if member.model]

    def faults(self, seeds: Collection[str]) -> Findings:
        for index, id in enumerate(self.personas):
            if id not in seeds:
                yield ("agencies", "personas", index), f"there is no seed `{id}`. {suggest(id, seeds, 'seeds')}"


def _switched(value: object) -> object:
    return {"launch": is_on(value)} if is_on(value) or is_off(value) else value


AgenciesOrSwitch = Annotated[Agencies, BeforeValidator(_switched)]
