"""Whether a seed may change itself here, and for whom."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gateway.config.cognition import Mode
from gateway.config.project import Seed
from gateway.core.people import Actor
from gateway.core.settings import is_off
from gateway.runtime.context import TurnContext

OVERRIDES: dict[str, Mode] = {"AGENTOS_LEARNING_FREEZE": "frozen", "AGENTOS_LEARNING_OFF": "off"}
ANONYMOUS = ("", "anonymous", "anonymous_user", "system", "guest")

FROZEN = "frozen: learning is frozen, so this seed cannot change itself."
OFF = "off: learning is off, so this seed cannot change itself."
NO_LEARNER = "no_learner: this seed changes itself only in a conversation with one known person."


@dataclass(frozen=True)
class Manifest:
    """A report of what a seed may learn.

    `forced_by` is the variable that overrides the seed's setting. `loops` says of each whether it is live.
    """

    mode: Mode
    forced_by: str | None
    loops: Mapping[str, bool]

    @property
    def forbids_change(self) -> bool:
        """A seed that merely does not learn may still forge tools, which have a setting of their own."""
        return self.mode == "frozen" or self.forced_by is not None


def manifest(seed: Seed, variables: Mapping[str, str]) -> Manifest:
    learning = seed.settings.learning
    forced_by = next((name for name in OVERRIDES if _is_set(variables.get(name, ""))), None)
    mode = OVERRIDES[forced_by] if forced_by else learning.mode
    loops = {
        "session_traits": mode == "on" and learning.traits,
        "forged_tools": "forge_tool" in seed.tools and mode != "frozen" and not forced_by,
        "lasting_traits": False,
        "lessons": False,
    }
    return Manifest(mode, forced_by, loops)


def has_learner(ctx: TurnContext, speakers: Iterable[Actor] = ()) -> bool:
    """Whether the requester is a known person, and the only one among `speakers`, whose words the model has seen."""
    anonymous = (*ANONYMOUS, *map(str.lower, ctx.seed.settings.learning.anonymous_user_ids))
    names = (ctx.requester.user, ctx.requester.id, ctx.person)
    if not is_person(ctx.requester) or any(name.strip().lower() in anonymous for name in names):
        return False
    return all(ctx.project.people.key(speaker.id) == ctx.person for speaker in speakers)


def refusal(ctx: TurnContext, speakers: Iterable[Actor] = ()) -> str | None:
    """Why a self-modifying tool must not run, for the model. Pass the turn's `speakers`."""
    state = manifest(ctx.seed, ctx.project.variables)
    if state.forbids_change:
        return FROZEN if state.mode == "frozen" else OFF
    return NO_LEARNER if state.mode == "on" and not has_learner(ctx, speakers) else None


def is_person(actor: Actor) -> bool:
    """A schedule or a webhook is a requester too."""
    return ":user:" in actor.id


def _is_set(value: str) -> bool:
    return value.strip() not in ("", "0") and not is_off(value)
