"""Numbers in a call's arguments that would not reach the tool as what was written."""

import sys
from collections.abc import Iterator, Mapping

Path = tuple[str, ...]


def leaves(value: object, path: Path = ()) -> Iterator[tuple[Path, object]]:
    """Each scalar of a JSON value, with the keys and indexes that lead to it."""
    if isinstance(value, Mapping | list):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from leaves(item, (*path, str(key)))
    else:
        yield path, value


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def out_of_range(given: object) -> Iterator[tuple[Path, str]]:
    """Python's JSON reader takes NaN and Infinity, and makes infinity of 1e999."""
    for path, value in leaves(given):
        if isinstance(value, int | float) and not abs(value) <= sys.float_info.max:
            yield path, "it is too large a number" if abs(value) > 0 else "NaN is not a number"


def flags_taken_for_numbers(given: object, validated: object) -> Iterator[tuple[Path, str]]:
    """Pydantic reads true as 1 wherever a number is wanted."""
    numbers = {path for path, value in leaves(validated) if is_number(value)}
    for path, value in leaves(given):
        if isinstance(value, bool) and path in numbers:
            yield path, "it should be a number, and not true or false"
