"""Exceptions as a log may show them. Their own words can quote what somebody wrote, so most are left out."""

import os
import re
import traceback
from collections.abc import Iterator

from pydantic import ValidationError

from gateway.core.errors import ActionError, ConfigError, Reported

_FOR_OPERATORS = (ActionError, ConfigError, Reported)
_OWN_PACKAGES = ("channels", "gateway", "seedgate")


def summary(error: BaseException) -> str:
    """Its type, and whatever it says about the code, the system or the settings."""
    return f"{type(error).__name__}: {_safe_words(error)}".removesuffix(": ")


def trace(error: BaseException) -> str:
    """A traceback with every frame, and a `summary` of each exception in it."""
    return "\n".join(_traces(error, set()))


def is_own(module: str) -> bool:
    return module.partition(".")[0] in _OWN_PACKAGES


def _safe_words(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        faults = (_fault(error, each["loc"], each["type"]) for each in error.errors()[:5])
        return f"{error.title}: {', '.join(faults)}"
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)
    if isinstance(status := getattr(error, "status_code", None) or getattr(error, "status", None), int):
        return f"status {status}"
    if code := getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None):
        return str(code)
    if isinstance(error, AttributeError | ImportError | NameError):
        return error.name if error.name and _is_in_code(error, error.name) else ""
    raisers = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)][-1:]
    return str(error) if isinstance(error, _FOR_OPERATORS) and all(map(is_own, raisers)) else ""


def _fault(error: ValidationError, path: tuple[int | str, ...], kind: str) -> str:
    """A part of the path may be a key of the input. A missing field's name never is."""
    parts = [str(part) if isinstance(part, int) or _is_in_code(error, part) else "…" for part in path]
    if kind == "missing" and path:
        parts[-1] = str(path[-1])
    return f"{'.'.join(parts)} {kind}".strip()


def _is_in_code(error: BaseException, name: str) -> bool:
    """Whether the traceback's own lines show this name anyway. If not, it may have come from the input."""
    lines = (frame.line or "" for frame in traceback.extract_tb(error.__traceback__))
    return any(name in re.findall(r"\w+", line) for line in lines)


def _traces(error: BaseException, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    for earlier in (cause, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())):
        if earlier is not None and id(earlier) not in seen:
            yield from _traces(earlier, seen)
            yield "\nThat led to this:\n"
    yield f"Traceback (most recent call last):\n{''.join(traceback.format_tb(error.__traceback__))}{summary(error)}"
