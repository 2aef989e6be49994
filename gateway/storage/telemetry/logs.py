"""Each line of the log names the turn that it comes from, and no traceback quotes what was said in it."""

import contextlib
import copy
import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

from gateway.core.clock import iso
from gateway.core.secrets import Secrets
from gateway.storage.telemetry import exceptions

_fields: ContextVar[Mapping[str, str]] = ContextVar("log fields", default=MappingProxyType({}))


@contextlib.contextmanager
def logged_with(**fields: str) -> Iterator[None]:
    """For all that is logged inside, and in the tasks that are started there."""
    token = _fields.set({**_fields.get(), **fields})
    try:
        yield
    finally:
        _fields.reset(token)


def _trimmed(record: logging.LogRecord) -> logging.LogRecord:
    """A copy whose message quotes no exception of other people's code."""
    record = copy.copy(record)
    if record.name == "asyncio" and record.exc_info:  # it goes on to show the task's exception, or a call's arguments
        record.msg, record.args = re.split(r"[(\n]", record.getMessage())[0], ()
    elif exceptions.is_own(record.name) and isinstance(record.args, tuple):
        record.args = tuple(map(_without_words, record.args))
    return record


def _without_words(value: object) -> object:
    if isinstance(value, BaseException) and not exceptions.is_own(type(value).__module__):
        return exceptions.summary(value)
    return value


class _Formatter(logging.Formatter):
    def formatException(self, ei: tuple[Any, BaseException | None, Any]) -> str:  # noqa: N802
        return "" if ei[1] is None else exceptions.trace(ei[1])


class TextFormatter(_Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        return super().format(_trimmed(record))

    def formatMessage(self, record: logging.LogRecord) -> str:  # noqa: N802
        turn = _fields.get().get("turn")
        return super().formatMessage(record) + (f" [turn {turn}]" if turn else "")


class JsonFormatter(_Formatter):
    """The JSON log format. One object a line."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": iso(record.created), "level": record.levelname.lower(), "logger": record.name}
        entry |= {"message": _trimmed(record).getMessage(), **_fields.get()}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(self._secrets.mask_all(entry))
