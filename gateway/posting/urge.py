"""How much a seed wants to post, as a pure function."""

from collections.abc import Collection
from typing import Literal

from gateway.basics.clock import UNITS
from gateway.personality.pad import Pad
from gateway.personality.traits import Traits
from gateway.posting.stimuli import Stimulus

THRESHOLD = 0.55
TICK_THRESHOLD = 0.385

Verdict = Literal["write", "ask first", "pass over"]

_PRIORITY = {"low": 0.1, "normal": 0.3, "high": 0.7, "breaking": 1.0}
_RELEVANCE = {"reply": 0.8, "tip": 0.7, "tick": 0.3}
_RESTED = ((5 * UNITS["m"], 0.0), (30 * UNITS["m"], 0.3), (2 * UNITS["h"], 0.7))


def urge(stimulus: Stimulus, topics: Collection[str], mood: Pad, traits: Traits, since_draft: float) -> float:
    rested = next((level for seconds, level in _RESTED if since_draft < seconds), 1.0)
    return _clamped(
        0.22 * _PRIORITY[stimulus.priority]
        + 0.24 * _relevance(stimulus, topics)
        + 0.14 * _clamped(0.5 + mood.arousal)
        + 0.10 * _clamped(0.5 + mood.dominance)
        + 0.08 * _clamped(0.5 + mood.valence)
        + 0.08 * traits.extraversion
        + 0.14 * rested
    )


def verdict(stimulus: Stimulus, urge: float, traits: Traits, luck: float) -> Verdict:
    """`luck` is drawn evenly from 0 to 1."""
    if urge >= (TICK_THRESHOLD if stimulus.kind == "tick" else THRESHOLD):
        return "write"
    chance = 0.2 + 0.15 * traits.extraversion + 0.05 * traits.openness
    return "ask first" if stimulus.kind == "reply" and luck < chance else "pass over"


def _relevance(stimulus: Stimulus, topics: Collection[str]) -> float:
    if stimulus.kind != "feed":
        return _RELEVANCE[stimulus.kind]
    return 1.0 if stimulus.category in topics else 0.4


def _clamped(value: float) -> float:
    return min(1.0, max(0.0, value))
