"""Mood as pleasure (valence), arousal and dominance, and how it moves."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from gateway.agent.personality.traits import Traits

NEAR_BASELINE = 0.08
MOST_TICKS = 20


class Pad(NamedTuple):
    """A state, with each axis from -1 to 1, or a change to one."""

    valence: float = 0.0
    arousal: float = 0.0
    dominance: float = 0.0

    def limited(self, bound: float) -> "Pad":
        return Pad(*(min(bound, max(-bound, axis)) for axis in self))

    def plus(self, other: "Pad", weight: float = 1.0) -> "Pad":
        return Pad(*(ours + weight * theirs for ours, theirs in zip(self, other, strict=True)))


def baseline(traits: Traits) -> Pad:
    h, e, x, a, _, _ = traits
    return Pad(0.4 * a + 0.2 * h - 0.1, 0.3 * e + 0.3 * x - 0.1, 0.4 * x - 0.2 * a)


@dataclass(frozen=True)
class Mood:
    """A PAD state over time.

    `ticks` grows while it stays away from the baseline, and the more there are, the slower it returns.
    """

    traits: Traits
    pad: Pad
    ticks: int = 0

    @classmethod
    def at_rest(cls, traits: Traits) -> Self:
        return cls(traits, baseline(traits))

    @property
    def valence(self) -> float:
        return self.pad.valence

    @property
    def arousal(self) -> float:
        return self.pad.arousal

    @property
    def dominance(self) -> float:
        return self.pad.dominance

    @property
    def is_stirred(self) -> bool:
        return math.hypot(*self._way_back) > NEAR_BASELINE

    @property
    def _way_back(self) -> Pad:
        return baseline(self.traits).plus(self.pad, -1)

    def moved(self, delta: Pad) -> Self:
        weight = 0.5 + 0.8 * self.traits.emotionality
        if self.ticks > 3 and sum(step * way for step, way in zip(delta, self._way_back, strict=True)) > 0:
            weight *= 1 - min(0.35, 0.05 * (self.ticks - 3))
        return replace(self, pad=self.pad.plus(delta, weight).limited(1))

    def decayed(self, dt: float = 1.0) -> Self:
        ticks = min(MOST_TICKS, self.ticks + 1) if self.is_stirred else max(0, self.ticks - 2)
        temperament = 0.6 + 0.5 * self.traits.emotionality + 0.3 * (1 - self.traits.conscientiousness)
        rate = 0.05 * temperament * (1 - min(0.4, 0.04 * ticks))
        return replace(self, pad=self.pad.plus(self._way_back, 1 - math.exp(-rate * dt)), ticks=ticks)

    @property
    def label(self) -> str:
        v, a, d = self.pad
        fits = {
            "excited": v > 0.3 and a > 0.3 and d > 0,
            "frustrated": v < -0.2 and a > 0.2 and d < 0,
            "serene": v > 0.2 and a < -0.1,
            "contemplative": a < 0 and abs(v) < 0.3,
            "curious": v > 0 and a > 0 and self.traits.openness > 0.6,
            "assertive": d > 0.3 and a > 0,
            "provocative": a > 0.3 and d > 0.2 and v < 0,
            "analytical": a < 0.1 and abs(v) < 0.2 and self.traits.conscientiousness > 0.7,
            "engaged": v > 0 and a > 0,
        }
        return next((label for label, holds in fits.items() if holds), "bored")
