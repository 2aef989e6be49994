"""The geometry of a column chart. It is in percent, so that the SVG fits any width and its text keeps its size."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

MOST_LABELS = 6
FILLED = 0.72


@dataclass(frozen=True)
class Column:
    label: str
    value: float
    middle: float
    height: float
    labelled: bool


@dataclass(frozen=True)
class Chart:
    """`top` is the value at full height."""

    columns: list[Column]
    width: float
    top: float


def chart(values: Mapping[str, float]) -> Chart:
    top, slot = _round_up(max(values.values())), 100 / len(values)
    every = math.ceil(len(values) / MOST_LABELS)
    columns = [
        Column(label, value, round((number + 0.5) * slot, 2), round(100 * value / top, 2), number % every == every // 2)
        for number, (label, value) in enumerate(values.items())
    ]
    return Chart(columns, round(slot * FILLED, 2), top)


def _round_up(value: float) -> float:
    """To a round number whose half is round too."""
    if not value:
        return 2
    unit = 10.0 ** math.ceil(math.log10(value) - 1)
    return next((step * unit for step in (2, 4, 6, 8) if step * unit >= value), 10 * unit)
