"""The file that is being imported. It remembers which keys were taken, so that the rest can be listed."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gateway.config.source import LARGEST_FILE
from gateway.core.decoding import decode
from gateway.core.errors import ConfigError

Keys = tuple[str, ...]


class Found(NamedTuple):
    origin: str
    value: Any


class Original:
    def __init__(self, path: Path) -> None:
        self.path = path / "agent.config.json" if os.path.isdir(path) else path  # noqa: PTH112 (Path's own can raise)
        self._data = _parsed(self.path)
        self._taken: set[Keys] = set()
        self.misshapen: set[str] = set()

    def peek(self, *keys: str) -> Any:
        value: Any = self._data
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def names_in(self, *keys: str) -> list[str]:
        section = self.peek(*keys)
        return list(section) if isinstance(section, dict) else []

    def take(self, kind: type | tuple[type, ...], *choices: str | Keys) -> Found | None:
        """The first of `choices` with a value of that kind. Each is dotted text, or its keys."""
        for keys in (tuple(each.split(".")) if isinstance(each, str) else each for each in choices):
            value = self.peek(*keys)
            if isinstance(value, kind) and (kind is bool or not isinstance(value, bool)) and str(value).strip():
                self._taken.add(keys)
                return Found(".".join(keys), value)
            if not isinstance(value, dict):
                self.misshapen.add(".".join(keys))
        return None

    def untaken(self, within: Keys = ()) -> Iterator[str]:
        """A section of which nothing was taken is named once."""
        for name in self.names_in(*within):
            keys = (*within, name)
            if keys in self._taken or self.peek(*keys) in (None, "", [], {}):
                continue
            if any(taken[: len(keys)] == keys for taken in self._taken):
                yield from self.untaken(keys)
            else:
                yield ".".join(keys)

    def persona(self) -> str | None:
        """The PERSONA.md that a preset has beside it."""
        for file in sorted(self.path.parent.glob("[Pp][Ee][Rr][Ss][Oo][Nn][Aa].[Mm][Dd]")):
            return _text(file)
        return None


def _text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            content = opened.read(LARGEST_FILE + 1)
        if len(content) > LARGEST_FILE:
            raise ConfigError(f"{file} is over 1 MB, which is more than a seed may hold.")
        return decode(content)
    except OSError as error:
        raise ConfigError(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _parsed(file: Path) -> dict[str, Any]:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        section: dict[str, Any] = {}
        for key, value in pairs:
            if section.setdefault(key, value) != value:
                raise ConfigError(f"{file} sets `{key}` twice. Keep one of the two.")
        return section

    try:
        data = json.loads(_text(file), object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        advice = "Check the quotes and brackets, and remove any comment or trailing comma"
        raise ConfigError(f"{file}:{error.lineno}: this is not valid JSON: {error.msg}. {advice}.") from None
    except (RecursionError, ValueError):
        raise ConfigError(f"{file} is nested too deeply, or holds too long a number.") from None
    if not isinstance(data, dict):
        raise ConfigError(f"{file} is no agent's config, which is one JSON object.")
    return data
