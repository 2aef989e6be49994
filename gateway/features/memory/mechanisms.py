"""How memories gain and lose weight under `cognition: full`. None is ever lost by this: it only ranks lower."""

import math
from typing import NamedTuple

from gateway.agent.personality.pad import Pad
from gateway.config.memory import Mechanisms
from gateway.config.seed_file import SeedFile
from gateway.features.memory.tables import MemoryRow, Source

STABILITY = 30 * 24 * 3600
FIRST_STRENGTH = {Source.NOTE: 0.75, Source.EXCHANGE: 0.5}
SOURCE_STABILITY = {Source.NOTE: 0.75, Source.EXCHANGE: 1.0}  # a note is the model's reflection on what was said
ALIKE = 0.7
NOVEL, FAMILIAR = 1.3, 0.85
SUPPRESSION = 0.12
DRIFT, MOST_DRIFT = 0.05, 0.4
STRENGTH_SHARE, MOOD_SHARE = 0.3, 0.15

_NONE = Mechanisms(novelty=False, source_decay=False, suppression=False, mood_drift=False)


class Drifted(NamedTuple):
    mood: Pad
    drift: float


def in_use(seed: SeedFile) -> Mechanisms:
    return (seed.cognition.memory and seed.memory and seed.memory.mechanisms) or _NONE


def strength(memory: MemoryRow, now: float, by_source: bool) -> float:
    """S₀·e^(-t/stability), where a recall sets t back to zero."""
    stability = STABILITY * (SOURCE_STABILITY[Source(memory.source)] if by_source else 1)
    return memory.strength * math.exp(-max(0, now - (memory.recalled_at or memory.created_at)) / stability)


def congruence(then: Pad | None, now: Pad) -> float:
    """1 for the same mood, and 0 from a distance of 2."""
    return max(0, 1 - math.dist(then or Pad(), now) / 2)


def weight(memory: MemoryRow, now: float, mood: Pad, by_source: bool) -> float:
    """What its relevance is multiplied by."""
    faded, estranged = 1 - strength(memory, now, by_source), 1 - congruence(memory.mood, mood)
    return 1 - STRENGTH_SHARE * faded - MOOD_SHARE * estranged


def by_novelty(first_strength: float, likeness: float) -> float:
    return min(1, first_strength * (FAMILIAR if likeness >= ALIKE else NOVEL))


def suppressed(strength: float) -> float:
    return strength * (1 - SUPPRESSION)


def drifted(then: Pad, drift: float, now: Pad) -> Drifted:
    """A recall moves a memory's mood part of the way to the present one, up to a limit over its life."""
    distance = math.dist(then, now)
    step = max(0, min(DRIFT * distance, MOST_DRIFT - drift))
    return Drifted(then.plus(now.plus(then, -1), step / (distance or 1)), drift + step)
