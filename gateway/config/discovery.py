"""A seed's `discovery`."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from gateway.core.settings import AnyCase, Count, Settings, is_off, is_on, lower

AUTO_ABOVE = 20

Size = Annotated[int, Field(ge=0)]


@dataclass(frozen=True)
class Profile:
    """A set of discovery limits. Budgets are in tokens."""

    tier0_budget: int
    tier1_budget: int
    tier2_budget: int
    tier1_top_k: int
    tier2_top_k: int
    tier1_min_relevance: float


PROFILES = {
    "aggressive": Profile(200, 1200, 3200, 8, 4, 0.2),
    "balanced": Profile(200, 800, 2000, 5, 2, 0.3),
    "precision": Profile(200, 700, 1500, 4, 1, 0.4),
}


def _switch(value: object) -> str:
    if lower(value) == "auto":
        return "auto"
    if not (is_off(value) or is_on(value)):
        raise ValueError("write auto, true or false")
    return "off" if is_off(value) else "on"


class Discovery(Settings):
    enabled: Annotated[str, BeforeValidator(_switch)] = "on"
    """`true`, `false`, or `auto` for seeds with many tools."""
    recall_profile: Annotated[Literal["aggressive", "balanced", "precision"], AnyCase] = "aggressive"
    """Sets the defaults of the `tier` keys."""
    tier0_budget: Size | None = None
    """Tokens for the overview of categories."""
    tier1_budget: Size | None = None
    """Tokens for the summaries of matches."""
    tier2_budget: Size | None = None
    """Tokens for the matches sent in full."""
    tier1_top_k: Annotated[Count, Field(le=64)] | None = None
    """How many matches are summarised."""
    tier2_top_k: Annotated[Size, Field(le=64)] | None = None
    """How many are sent in full."""
    tier1_min_relevance: Annotated[float, Field(ge=0, le=1)] | None = None
    """The least share of the best match's score."""
    graph_boost_factor: Annotated[float, Field(ge=0)] = 0.15
    """How much related tools gain."""
    register_meta_tool: bool = True
    """Whether the model gets `discover_capabilities`."""

    @property
    def profile(self) -> Profile:
        given = {field.name: getattr(self, field.name) for field in fields(Profile)}
        return replace(PROFILES[self.recall_profile], **{key: own for key, own in given.items() if own is not None})

    def is_on(self, capabilities: int) -> bool:
        return self.enabled == "on" or (self.enabled == "auto" and capabilities > AUTO_ABOVE)


def _or_switch(value: object) -> object:
    return {"enabled": _switch(value)} if isinstance(value, str | bool) else value


DiscoveryOrSwitch = Annotated[Discovery, BeforeValidator(_or_switch)]
AUTO = Discovery(enabled="auto")
