"""One ranking out of keyword scores and similarities, whose scales have nothing in common."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

K = TypeVar("K")

KEYWORD_WEIGHT = 0.25


def fuse(keywords: Mapping[K, float], similarities: Mapping[K, float]) -> dict[K, float]:
    """The best first, with 1 for it and down to 0 for the rest. Either argument may be empty.

    The order is that of the weighted sum of z-scores. A text that `similarities` lacks counts as its least similar.
    """
    keys = list({**similarities, **keywords})
    least = min(similarities.values(), default=0.0)
    by_word = _in_deviations([keywords.get(key, 0.0) for key in keys])
    by_meaning = _in_deviations([max(similarities.get(key, least), 0.0) for key in keys])
    sums = [KEYWORD_WEIGHT * a + (1 - KEYWORD_WEIGHT) * b for a, b in zip(by_word, by_meaning, strict=True)]
    best = max(sums, default=0.0) or 1.0
    return {key: score / best for key, score in sorted(zip(keys, sums, strict=True), key=lambda pair: -pair[1])}


def _in_deviations(scores: Sequence[float]) -> list[float]:
    """The mean is left in: it changes no order, and with it a near tie of two texts still looks like one."""
    mean = sum(scores) / (len(scores) or 1)
    deviation = math.sqrt(sum((score - mean) ** 2 for score in scores) / (len(scores) or 1))
    return [score / (deviation if deviation > 1e-6 else 1.0) for score in scores]
