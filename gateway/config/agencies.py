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
    instructions: str
    personality: Personality | None = None
    soul: SoulFile | None = None
    model: ModelSettings | None = None


def _no_reviewers_of_its_own(value: object) -> None:
    raise ValueError("a team's calls go to whoever reviews its parent's. Remove this, and set `hitl` or `reviewers`")


class Agencies(Settings):
    """A seed's settings for teams.

    `members` are seated by `agentKey`. `personas` are other seeds, seated by `personaId`.
    """

    launch: bool = False
    max_depth: Annotated[int, Field(ge=1, le=4)] = 2
    max_seats: Annotated[int, Field(ge=1, le=12)] = 5
    max_concurrent: Annotated[int, Field(ge=1, le=4)] = 1
    budget_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    max_launch_tokens: Annotated[int, Field(ge=2000)] = 200_000
    max_launch_cost_usd: Annotated[float, Field(gt=0)] | None = None
    default_deadline_ms: Milliseconds = 120_000
    max_deadline_ms: Milliseconds = 600_000
    members: Mapping[str, Persona] = {}
    personas: Many[str] = ()
    hitl: Annotated[None, BeforeValidator(_no_reviewers_of_its_own)] = None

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
