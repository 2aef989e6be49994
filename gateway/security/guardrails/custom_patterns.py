"""The patterns that a seed adds to the classifier's own."""

import math
import re

import regex
from pydantic import BaseModel, ConfigDict, Field, field_validator

_MATCHING_SECONDS = 0.25
_MAX_REPEATS = 10_000
_COUNTED_REPEAT = re.compile(r"(\)\s*)?\{(\d+)")


class CustomPattern(BaseModel):
    """A seed's own pattern, in the syntax of Python's `re`. Matching ignores case."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    id: str = Field(pattern=r"^[\w.-]+$", max_length=64)
    """The pattern's name."""
    regex: str = Field(max_length=1000)
    """A Python regular expression. Case is ignored."""
    risk: float = Field(gt=0, le=1)
    """The risk of a message that matches."""

    @field_validator("regex")
    @classmethod
    def _is_usable(cls, source: str) -> str:
        # `regex` unrolls counted repeats as it compiles, which no time-out covers.
        repeats = [(bool(group), max(int(count), 1)) for group, count in _COUNTED_REPEAT.findall(source)]
        of_groups = math.prod(count for is_group, count in repeats if is_group)
        if of_groups * max((count for is_group, count in repeats if not is_group), default=1) > _MAX_REPEATS:
            raise ValueError(f"its counted repeats multiply to over {_MAX_REPEATS:,}; use + or smaller counts")
        try:
            re.compile(source)  # rules out recursion and fuzzy matching, which `regex` would accept
            matches_nothing = matches(compiled(source), "")
        except (re.error, regex.error, OverflowError, RecursionError) as error:
            raise ValueError(f"not a valid regular expression: {error}") from None
        if matches_nothing:
            raise ValueError("it matches the empty text; make some part of it required")
        return source


def compiled(source: str) -> "regex.Pattern[str]":
    return regex.compile(source, regex.IGNORECASE)


def matches(pattern: "regex.Pattern[str]", text: str) -> bool:
    try:
        return pattern.search(text, timeout=_MATCHING_SECONDS, concurrent=True) is not None
    except TimeoutError:
        return True  # or stalling a pattern would be a way past it
