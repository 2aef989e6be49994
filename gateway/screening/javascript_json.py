"""Compact JSON as JavaScript's `JSON.stringify` writes it, so that signatures agree across the two languages."""

import math
from collections.abc import Mapping
from decimal import Decimal
from json import JSONEncoder

_encode = JSONEncoder(ensure_ascii=False).encode


def stringify(value: object) -> str:
    """Keys keep their order, and only what must be escaped is. Raises ValueError for what JSON cannot hold."""
    return _write(value).encode(errors="backslashreplace").decode()  # a lone surrogate becomes \udxxx


def _write(value: object) -> str:
    if value is None or isinstance(value, str | int):
        return _encode(value)
    if isinstance(value, float) and math.isfinite(value):
        return _number(value)
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_write, value)) + "]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_encode(str(key))}:{_write(item)}" for key, item in value.items()) + "}"
    raise ValueError(f"JSON cannot hold this {type(value).__name__}.")


def _number(value: float) -> str:
    """Python and JavaScript choose the same digits, but not the same notation: 1.0 is 1 there, and 1e-07 is 1e-7."""
    if value == 0:
        return "0"
    return format(Decimal(repr(value)).normalize(), "f" if 1e-6 <= abs(value) < 1e21 else "e")
