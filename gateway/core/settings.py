"""The base of every settings model, and the types that read values as people write them."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WrapValidator, model_validator

from gateway.core.clock import parse_duration

T = TypeVar("T")
EMPTY = object()
"""Stands in for an empty value where one is a fault. No field takes it, so the fault gets its place."""


class Settings(BaseModel):
    """The base of the settings models. An empty value means "not set", and an unknown key is a fault."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    bare: ClassVar[str | None] = None
    """The key that a bare value stands for, as in `model: NAME`."""

    never_empty: ClassVar[tuple[str, ...]] = ()
    """Keys that narrow something down, so that reading an empty one as unset would widen it."""

    nullable: ClassVar[tuple[str, ...]] = ()
    """Keys for which null is a value."""

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return {cls.bare: value} if cls.bare and isinstance(value, str) else value
        unset = {field.alias or name for name, field in cls.model_fields.items()} - set(cls.nullable)
        empty = {key: EMPTY for key in cls.never_empty if key in value and value[key] in (None, [], {})}
        return {key: item for key, item in value.items() if item is not None or key not in unset} | empty


def lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def is_on(value: object) -> bool:
    return value is True or lower(value) in ("on", "true", "yes")


def is_off(value: object) -> bool:
    return value is False or lower(value) in ("off", "false", "no")


def switch(advice: str) -> BeforeValidator:
    """For settings that are None when off, and have their defaults when on. Any other word gets `advice`."""

    def read(value: object) -> object:
        if is_off(value):
            return None
        if is_on(value):
            return {}
        if isinstance(value, str):
            raise ValueError(advice)
        return value

    return BeforeValidator(read)


def or_word(word: str) -> WrapValidator:
    """For a setting that also takes this word, in any case."""
    return WrapValidator(lambda value, read: word if lower(value) == word else read(value))


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) or value is EMPTY else [value]


def one_name(name: str) -> str:
    """For a name that cannot be looked up yet, where `a, b` would pass for one that never matches."""
    if "," in name:
        raise ValueError(f"`{name}` is read as one name. Write several as a list: [{name}]")
    return name


def nearest(word: str, known: Iterable[str], likeness: float = 0.6) -> str | None:
    by_lower = {name.lower(): name for name in known}
    near = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=likeness)
    return by_lower[near[0]] if near else None


def suggest(word: str, known: Iterable[str], noun: str) -> str:
    """What to write instead of `word`."""
    known = sorted(known)
    if "," in word:
        return f"Write several as a list: [{word}]."
    if near := nearest(word, known):
        return f"Did you mean `{near}`?"
    more = ", …" if len(known) > 25 else ""
    return f"The {noun} are: {', '.join(known[:25])}{more}." if known else f"There are no {noun}."


AnyCase = BeforeValidator(lower)
Name = Annotated[str, AfterValidator(one_name)]
Duration = Annotated[float, BeforeValidator(parse_duration)]
Count = Annotated[int, Field(ge=1)]
Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
OrOff = Annotated[T | None, BeforeValidator(lambda value: None if is_off(value) else value)]
OnOrOff = Annotated[OrOff[T], BeforeValidator(lambda value: {} if is_on(value) else value)]
