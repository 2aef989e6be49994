"""How one person's messages have been going, and the five events that this raises."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from gateway.agent.personality.pad import Pad
from gateway.agent.personality.traits import Traits, sensitivity
from gateway.core.settings import AnyCase, Count, Settings

TRACE_LENGTH = 10
LARGEST_STIR = 0.3

Level = Literal["low", "between", "high"]


class Event(StrEnum):
    """A turn in someone's sentiment. Each value is the name of the metaprompt that answers it."""

    USER_FRUSTRATED = "frustration_recovery"
    USER_CONFUSED = "confusion_clarification"
    USER_SATISFIED = "satisfaction_reinforcement"
    ERROR_THRESHOLD_EXCEEDED = "error_recovery"
    LOW_ENGAGEMENT = "engagement_boost"


class Sentiment(Settings):
    method: Annotated[Literal["lexicon_based", "llm"], AnyCase] = "lexicon_based"
    """The lexicon knows only English. `llm` asks a model."""
    history_window: Annotated[int, Field(ge=1, le=100)] = 10
    """How many messages the average length covers."""
    frustration_threshold: Annotated[float, Field(ge=-1, le=0)] = -0.3
    """A score below this is low."""
    satisfaction_threshold: Annotated[float, Field(ge=0, le=1)] = 0.3
    """A score above this is high."""
    consecutive_turns_for_trigger: Count = 2
    """How many such scores in a row make an event."""

    def level(self, score: float) -> Level:
        if score < self.frustration_threshold:
            return "low"
        return "high" if score > self.satisfaction_threshold else "between"


@dataclass(frozen=True)
class Reading:
    """A sentiment score. Of one message. `score` is from -1 to 1, and `intensity` from 0 to 1."""

    score: float
    intensity: float
    length: int
    negative_words: int = 0
    puzzled: bool = False

    def stir(self, traits: Traits) -> Pad:
        """What it does to the listener's mood. Praise makes them surer of themselves, and anger less so."""
        felt = Pad(self.score, self.intensity / 2, self.score / 2)
        return Pad().plus(felt, LARGEST_STIR * sensitivity(traits))


@dataclass(frozen=True)
class Trend:
    """The recent sentiment of one person.

    It holds nobody's words. `trace` has the seed's latest steps, each true if it failed.
    """

    level: Level = "between"
    streak: int = 0
    lengths: tuple[int, ...] = ()
    trace: tuple[bool, ...] = ()
    events: tuple[Event, ...] = ()

    def after(self, reading: Reading, failures: Sequence[bool], settings: Sentiment) -> "Trend":
        level, running = settings.level(reading.score), settings.consecutive_turns_for_trigger
        streak = self.streak + 1 if level == self.level else 1
        lengths = (*self.lengths, reading.length)[-settings.history_window :]
        trace = (*self.trace, *failures)[-TRACE_LENGTH:]
        raised = {
            Event.USER_FRUSTRATED: level == "low" and (reading.intensity > 0.6 or streak >= running),
            Event.USER_CONFUSED: reading.puzzled or (level == "between" and reading.negative_words > 2),
            Event.USER_SATISFIED: level == "high" and (reading.intensity > 0.5 or streak > running),
            Event.ERROR_THRESHOLD_EXCEEDED: sum(trace) >= 2,
            Event.LOW_ENGAGEMENT: level == "between" and streak >= 4 and sum(lengths) / len(lengths) < 50,
        }
        return Trend(level, streak, lengths, trace, tuple(event for event, holds in raised.items() if holds))
