"""Who is on a team and how it works, checked before anyone is asked anything."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, get_args

from gateway.core.settings import AnyCase, Count, Settings, suggest

Strategy = Literal["sequential", "parallel", "debate", "review-loop", "hierarchical", "graph", "panel"]
STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)

LONGEST_NAME = 52  # providers take 64 characters for a tool's name, and `delegate_to_` has 12
USUAL_ROUNDS = 3


log = logging.getLogger(__name__)

_FAMILIES = {
    "anthropic": "claude",
    "openai": r"gpt|o\d",
    "google": "gemini|gemma",
    "meta": "llama",
    "mistral": "(?:mi[sx]|code|magi|dev)s?tral",
    "alibaba": "qwen|qwq",
    "deepseek": "deepseek",
    "xai": "grok",
}


class Quorum(Settings):
    """The answers that a team needs. A provider serves a model, and a vendor made it."""

    min_agents: Count | None = None
    min_providers: Count | None = None
    min_vendors: Count | None = None
    on_shortfall: Annotated[Literal["error", "proceed"], AnyCase] = "error"

    @property
    def demands(self) -> dict[str, int]:
        return self.model_dump(exclude={"on_shortfall"}, exclude_none=True)

    def objection(self, models: Sequence[str], usual_agents: int) -> str | None:
        """Why a team may not go on, given the model behind each of its answers."""
        if not models:
            return "no member gave an answer"
        found = {
            "min_agents": len(models),
            "min_providers": len({name.partition("/")[0] for name in models}),
            "min_vendors": len(set(map(vendor_of, models))),
        }
        demands = {"min_agents": usual_agents} | self.demands
        short = "; ".join(
            f"`{key}` is {least}, and the answers count {found[key]}"
            for key, least in demands.items()
            if found[key] < least
        )
        if short and self.on_shortfall == "proceed":
            log.warning("A team goes on without its quorum: %s.", short)
            return None
        return short or None


def vendor_of(model: str) -> str:
    """By the model's family, or else by what its name is filed under."""
    folder, _, name = model.lower().rpartition("/")
    known = (vendor for vendor, family in _FAMILIES.items() if re.search(rf"\b(?:{family})", name))
    return next(known, folder.rpartition("/")[2])


class BadPlan(ValueError):
    """An invalid team. The text says what to correct, to a programmer or to a model."""


@dataclass(frozen=True)
class Seat:
    """A member's place on a team. `description` tells a manager what to ask of it."""

    description: str = ""
    depends_on: Sequence[str] = ()


@dataclass(frozen=True)
class Plan:
    strategy: Strategy
    seats: Mapping[str, Seat]
    max_rounds: int = USUAL_ROUNDS
    quorum: Quorum = field(default_factory=Quorum)
    chair: bool = True

    def __post_init__(self) -> None:
        if not self.seats:
            raise BadPlan("a team needs at least one member")
        if self.strategy == "review-loop" and len(self.seats) != 2:
            raise BadPlan(f"review-loop takes two members, a writer and then a reviewer, and not {len(self.seats)}")
        for key, least in self.quorum.demands.items():
            if least > len(self.seats):
                raise BadPlan(f"`quorum.{key}` is {least}, which a team of {len(self.seats)} cannot meet")
        for name, seat in self.seats.items():
            self._check(name, seat)
        if self.strategy == "hierarchical":
            self._check_tool_names()
        self.layers()

    def layers(self) -> list[list[str]]:
        """Each member comes in the layer after the last of those that it depends on."""
        sorter = TopologicalSorter({name: seat.depends_on for name, seat in self.seats.items()})
        try:
            sorter.prepare()
        except CycleError as error:
            raise BadPlan(f"these members depend on each other in a cycle: {' -> '.join(error.args[1])}") from None
        layers = []
        while ready := sorter.get_ready():
            layers.append([name for name in self.seats if name in ready])
            sorter.done(*ready)
        return layers

    def _check(self, name: str, seat: Seat) -> None:
        check_name(name)
        if seat.depends_on and self.strategy != "graph":
            raise BadPlan(f"`{name}` depends on others, which needs the strategy graph, and not {self.strategy}")
        for other in seat.depends_on:
            if other not in self.seats:
                raise BadPlan(
                    f"`{name}` depends on `{other}`, who is no member. {suggest(other, self.seats, 'members')}"
                )

    def _check_tool_names(self) -> None:
        ((tool, count),) = Counter(map(delegation_name, self.seats)).most_common(1)
        if count > 1:
            raise BadPlan(f"{count} members would be called as `{tool}`. Name them with letters, digits, _ and -")


def strategy_of(written: object, seats: Mapping[str, Seat]) -> Strategy:
    if written is None:
        return "graph" if any(seat.depends_on for seat in seats.values()) else "sequential"
    wanted = str(written).strip().lower().replace("_", "-")
    if not (strategy := next((each for each in STRATEGIES if each == wanted), None)):
        raise BadPlan(f"there is no strategy `{written}`. {suggest(wanted, STRATEGIES, 'strategies')}")
    return strategy


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
        raise BadPlan(f"{name!r:.80} cannot be a member's name. Write one line of up to {LONGEST_NAME} characters")


def delegation_name(member: str) -> str:
    return "delegate_to_" + re.sub(r"[^A-Za-z0-9_-]", "_", member)
