"""A team's options, checked."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator

from gateway.app.sdk.agents import Agent, Session
from gateway.app.sdk.options.outputs import Shape
from gateway.app.sdk.options.settings import Controls, Gates, Hitl, Positive
from gateway.app.sdk.teams.results import EventName, TeamEvent
from gateway.core.settings import Count, Many, Settings
from gateway.features.teams.plans import Plan

AGENCY = "agency()"

Callback = Callable[[TeamEvent], object]


class TeamControls(Controls):
    """Limits on one call of the whole team."""

    max_agent_calls: Count | None = None  # type: ignore[assignment]
    max_emergent_agents: Count | None = None  # type: ignore[assignment]


def _keeps_its_strategy(value: object) -> None:
    if value:
        raise ValueError("a team never changes its strategy. Remove this")


class TeamGates(Gates):
    """The settings of a team's `hitl.approvals`."""

    before_agent: Many[str] = ()  # type: ignore[assignment]
    before_return: bool = False  # type: ignore[assignment]
    before_strategy_override: Annotated[None, BeforeValidator(_keeps_its_strategy)] = None


class TeamHitl(Hitl):
    """The settings of a team's `hitl`."""

    approvals: TeamGates = TeamGates()


class Panel(Settings):
    """The settings of the `panel` strategy."""

    concurrency: Count | None = None
    seat_deadline_ms: Positive | None = None
    chair_deadline_ms: Positive | None = None
    min_chars: Count = 1


class Specialists(Settings):
    """The limits on the members that a manager may add."""

    max_specialists: Count = 5


@dataclass(frozen=True)
class TeamOptions:
    """A team's checked options.

    `lead` and `shared` are options of `agent()`. `gated` is the tools that this team or an outer one asks about.
    """

    plan: Plan
    members: Mapping[str, "Member"]
    lead: Mapping[str, Any]
    shared: Mapping[str, Any]
    controls: TeamControls
    panel: Panel
    specialists: Specialists | None
    hitl: TeamHitl | None
    on: Mapping[EventName, Callback]
    shape: Shape | None
    gated: tuple[str, ...] = ()

    @property
    def gates(self) -> TeamGates:
        return self.hitl.approvals if self.hitl else TeamGates()

    def agents(self) -> Iterator[Agent]:
        """Those of nested teams too."""
        for member in self.members.values():
            if isinstance(member, TeamOptions):
                yield from member.agents()
            else:
                yield member.agent if isinstance(member, Session) else member


Member = Agent | Session | TeamOptions
