"""Exceptions as a log may show them. Their own words can quote what somebody wrote, so most are left out."""

import os
import traceback
from collections.abc import Iterator

from pydantic import ValidationError

from gateway.basics.errors import ActionError, ConfigError, Reported

_QUOTING_NOBODY = (ActionError, ConfigError, Reported, AttributeError, ImportError, NameError, RecursionError)
_DATABASE_DRIVERS = ("sqlite3", "psycopg")


def summary(error: BaseException) -> str:
    """Its type, and whatever it says about the code, the system or the settings."""
    return f"{type(error).__name__}: {_safe_words(error)}".removesuffix(": ")


def trace(error: BaseException) -> str:
    """A traceback with every frame, and a `summary` of each exception in it."""
    return "\n".join(_traces(error, set()))


def _safe_words(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        faults = (f"{'.'.join(map(str, each['loc']))} {each['type']}".strip() for each in error.errors()[:5])
        return f"{error.title}: {', '.join(faults)}"
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)
    if isinstance(status := getattr(error, "status_code", None) or getattr(error, "status", None), int):
        return f"status {status}"
    if type(error).__module__.startswith(_DATABASE_DRIVERS):
        return str(error).partition("\n")[0]  # the lines after it quote the row
    return str(error) if isinstance(error, _QUOTING_NOBODY) else ""


def _traces(error: BaseException, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for earlier in (cause, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if earlier is not None and id(earlier) not in seen:
            yield from _traces(earlier, seen)
            yield "\nThat led to this:\n"
    yield f"Traceback (most recent call last):\n{''.join(traceback.format_tb(error.__traceback__))}{summary(error)}"
