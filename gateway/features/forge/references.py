"""`$input`, `$prev` and `$steps[N]`: how a step of a composed tool gets its arguments."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum

from pydantic import JsonValue

_ROOT = r"\$(?P<root>input\b|prev\b|steps\[(?P<step>[0-9]{1,6})\])"
_WHOLE = re.compile(rf"{_ROOT}(?P<path>(?:\.[\w-]+|\[[0-9]+\])*)")
_IN_TEXT = re.compile(rf"{_ROOT}(?P<path>(?:\.\w+|\[[0-9]+\])*)")  # here a hyphen is more likely prose than a key


class Absent(Enum):
    MISSING = "there is nothing at that path"
    SKIPPED = "the step was left out of a test"


class NeedsSkippedStep(Exception):
    pass


@dataclass(frozen=True)
class Known:
    """What references can refer to. `outputs` is those of the steps so far."""

    input: Mapping[str, JsonValue]
    outputs: Sequence[JsonValue | Absent]

    def fill(self, mapping: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """What is put in is never read again, so data that looks like a reference stays data."""
        filled = {name: self._filled(value) for name, value in mapping.items()}
        return {name: value for name, value in filled.items() if not isinstance(value, Absent)}

    def _filled(self, value: JsonValue) -> JsonValue | Absent:
        if isinstance(value, dict):
            return self.fill(value)
        if isinstance(value, list):
            return [None if isinstance(item, Absent) else item for item in map(self._filled, value)]
        if not isinstance(value, str):
            return value
        if whole := _WHOLE.fullmatch(value):
            return self._value(whole)
        return _IN_TEXT.sub(lambda reference: _as_text(self._value(reference)), value)

    def _value(self, reference: re.Match[str]) -> JsonValue | Absent:
        keys = re.findall(r"[\w-]+", reference["path"])
        if reference["root"] == "input":
            return _at(dict(self.input), keys)
        output = self.outputs[int(reference["step"] or -1)] if self.outputs else None
        if output is Absent.SKIPPED:
            raise NeedsSkippedStep
        if keys[:1] == ["output"] and not (isinstance(output, dict) and "output" in output):
            del keys[0]
        return _at(output, keys)


def _at(value: JsonValue | Absent, keys: Sequence[str]) -> JsonValue | Absent:
    for key in keys:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)} | {"length": len(value)}
        value = value.get(key, Absent.MISSING) if isinstance(value, dict) else Absent.MISSING
    return value


def _as_text(value: JsonValue | Absent) -> str:
    if isinstance(value, Absent):
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def references(value: JsonValue) -> Iterator[re.Match[str]]:
    if isinstance(value, str):
        yield from _IN_TEXT.finditer(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references(item)


def needs_substitution(value: JsonValue) -> bool:
    """Whether a reference stands inside text or a list, where AgentOS would send it as it is."""
    if isinstance(value, dict):
        return any(map(needs_substitution, value.values()))
    return any(references(value)) and not (isinstance(value, str) and _WHOLE.fullmatch(value))
