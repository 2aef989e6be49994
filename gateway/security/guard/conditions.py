"""A rule's `when`: comparisons with one argument."""

import operator
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Self

import regex
from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from gateway.core.settings import Many, Settings

MATCH_TIMEOUT = 0.05
_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_ENDLESS = Decimal("Infinity")
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"`{pattern}` is not a regular expression: {error}") from None
    return pattern


def _not_joined(options: object) -> object:
    if isinstance(options, str) and "," in options:
        raise ValueError(f'write several as a list: [{options}]. For one text with a comma, write ["{options}"]')
    return options


class Condition(Settings):
    """A test of one argument.

    YAML gives operands as text, so `eq`, `ne` and `in` read them as the argument's own type.
    """

    bare = "eq"
    never_empty = ("gt", "gte", "lt", "lte", "in", "matches")
    nullable = ("eq", "ne")

    eq: JsonValue = None
    """The argument equals this."""
    ne: JsonValue = None
    """It differs from this."""
    gt: Decimal | None = None
    """It is above this."""
    gte: Decimal | None = None
    """It is at least this."""
    lt: Decimal | None = None
    """It is below this."""
    lte: Decimal | None = None
    """It is at most this."""
    among: Annotated[Many[JsonValue], BeforeValidator(_not_joined)] | None = Field(None, alias="in")
    """It is one of these."""
    matches: Annotated[str, AfterValidator(_compiles)] | None = None
    """All of it matches this regular expression."""

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("this compares nothing. Write one of eq, ne, gt, gte, lt, lte, in and matches")
        if self._lowest > self._highest:
            raise ValueError("no number is within these bounds, so the rule can never match. Swap them")
        if self.options and all(self.holds(option) is False for option in self.options):
            raise ValueError("these comparisons contradict each other, so the rule can never match. Remove one")
        return self

    @property
    def _lowest(self) -> tuple[Decimal, int]:
        """A bound, and a nudge that puts `gt: 5` just above `gte: 5`."""
        bounds = ((self.gt, 1), (self.gte, 0))
        return max(((bound, nudge) for bound, nudge in bounds if bound is not None), default=(-_ENDLESS, 0))

    @property
    def _highest(self) -> tuple[Decimal, int]:
        bounds = ((self.lt, -1), (self.lte, 0))
        return min(((bound, nudge) for bound, nudge in bounds if bound is not None), default=(_ENDLESS, 0))

    @property
    def options(self) -> tuple[JsonValue, ...]:
        """The only values for which it can hold, if it lists any."""
        return (self.eq,) if "eq" in self.model_fields_set else self.among or ()

    def near_misses(self, value: JsonValue) -> list[JsonValue]:
        """Its operands that differ from `value` only in letter case, or in the spaces around a text."""
        operands = [*(getattr(self, key) for key in ("eq", "ne") if key in self.model_fields_set), *(self.among or ())]
        return [each for each in operands if not _equal(value, each) and _equal(_folded(value), _folded(each))]

    def includes(self, other: Self) -> bool:
        """Whether it is sure to match all that `other` matches."""
        if other.options:
            return all(self.holds(option) is not False for option in other.options)
        alike = all(
            key in other.model_fields_set and getattr(self, key) == getattr(other, key)
            for key in self.model_fields_set - _ORDERINGS.keys()
        )
        return alike and self._lowest <= other._lowest and other._highest <= self._highest

    def holds(self, value: JsonValue) -> bool | None:
        """None if it cannot be evaluated, such as `gt` on a word."""
        return all_hold([self._test(key, getattr(self, key), value) for key in self.model_fields_set])

    @staticmethod
    def _test(key: str, operand: Any, value: JsonValue) -> bool | None:
        if key in _ORDERINGS:
            amount = number(value)
            return None if amount is None else bool(_ORDERINGS[key](amount, operand))
        if key == "matches":
            return _matches(operand, value)
        options = operand if key == "among" else [operand]
        found = any(_equal(value, option) for option in options)
        if not found and (amount := number(value)) is not None and amount in map(number, options):
            return None  # "13.0" is 13 to a Decimal argument, which arrives as text, and is not to a text one
        return found != (key == "ne")

    @property
    def operands(self) -> list[tuple[str, str]]:
        """Each comparison's key and operand, as they are written."""
        written = self.model_dump(by_alias=True, exclude_unset=True, mode="json")
        return [(key, _shown(operand)) for key, operand in written.items()]

    def __str__(self) -> str:
        return " and ".join(f"{key} {operand}" for key, operand in self.operands)


def _shown(operand: JsonValue) -> str:
    if isinstance(operand, list):
        return f"[{', '.join(map(_shown, operand))}]"
    return "null" if operand is None else str(operand)


def all_hold(results: list[bool | None]) -> bool | None:
    """Three-valued "and": one clear no outweighs any doubt."""
    return False if False in results else None if None in results else True


def number(value: object) -> Decimal | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        return None
    return amount if amount.is_finite() else None


def _equal(value: JsonValue, operand: JsonValue) -> bool:
    if isinstance(value, bool):
        return value is _TRUTH.get(str(operand).lower())
    if isinstance(value, int | float):
        return number(value) == number(operand)
    if isinstance(value, list) and isinstance(operand, list):
        return len(value) == len(operand) and all(map(_equal, value, operand))
    if isinstance(value, dict) and isinstance(operand, dict):
        return value.keys() == operand.keys() and all(_equal(value[key], operand[key]) for key in value)
    return (value or None) == (operand or None) if isinstance(value, str) else value == operand


def _folded(value: JsonValue) -> JsonValue:
    if isinstance(value, list):
        return list(map(_folded, value))
    if isinstance(value, dict):
        return {key: _folded(each) for key, each in value.items()}
    return value.strip().casefold() if isinstance(value, str) else value


def can_equal(shape: Mapping[str, Any], operand: JsonValue) -> bool:
    """Whether some value that fits this JSON Schema is equal to `operand`."""
    if choices := shape.get("enum") or ([shape["const"]] if "const" in shape else ()):
        return any(_equal(choice, operand) for choice in choices)
    fits = {
        "array": isinstance(operand, list),
        "boolean": str(operand).lower() in _TRUTH,
        "integer": number(operand) is not None,
        "null": operand is None,
        "number": number(operand) is not None,
        "object": isinstance(operand, dict),
        "string": not isinstance(operand, list | dict),
    }
    return fits.get(str(shape.get("type")), True)


def _matches(pattern: str, value: JsonValue) -> bool | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    try:
        return regex.fullmatch(pattern, str(value), timeout=MATCH_TIMEOUT) is not None
    except TimeoutError:
        return None
