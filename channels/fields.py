"""The fields of a request, or the options of a call."""

from collections.abc import Mapping
from typing import TypeVar

T = TypeVar("T")


def without_none(fields: Mapping[str, T | None]) -> dict[str, T]:
    return {name: value for name, value in fields.items() if value is not None}
