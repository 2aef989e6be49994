"""A seed in the making. Each value remembers where it came from, so that it can be taken back by that name."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from gateway.config.faults import Location
from gateway.core.secrets import storable
from gateway.ops.importer.source import Found


class Omission(NamedTuple):
    """A setting that was not carried over. `key` is the original's."""

    key: str
    reason: str


@dataclass(frozen=True, eq=False)
class _Entry:
    keys: tuple[str, ...]
    origin: str
    value: object
    is_item: bool = False


@dataclass
class Draft:
    omissions: list[Omission] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    _entries: list[_Entry] = field(default_factory=list)

    def put(self, key: str, found: Found | None) -> None:
        """`key` is dotted. A key within it takes the place of a plain value, such as `true`."""
        if found:
            self._entries.append(_Entry(tuple(key.split(".")), *found))

    def append(self, key: str, found: Found) -> None:
        keys = tuple(key.split("."))
        if not any(entry.keys == keys and entry.value == found.value for entry in self._entries):
            self._entries.append(_Entry(keys, *found, is_item=True))

    def omit(self, key: str, reason: str) -> None:
        self.omissions.append(Omission(key, reason))

    def take_back(self, faults: dict[Location, str]) -> bool:
        """Omits what causes these faults. Returns whether anything did."""
        _, placed = self._built()
        culprits: dict[_Entry, str] = {}
        for at, problem in faults.items():
            culprits |= dict.fromkeys(_nearest(placed, at), problem)
        for entry in [entry for entry in self._entries if entry in culprits]:
            self._entries.remove(entry)
            self.omit(entry.origin, culprits[entry])
        return bool(culprits)

    def text(self) -> str:
        return yaml.dump(self._built()[0], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)

    def _built(self) -> tuple[dict[str, Any], dict[Location, _Entry]]:
        seed: dict[str, Any] = {}
        placed: dict[Location, _Entry] = {}
        for entry in self._entries:
            section, (*outer, last) = seed, entry.keys
            for key in outer:
                if not isinstance(section.get(key), dict):
                    section[key] = {}
                section = section[key]
            if entry.is_item:
                section.setdefault(last, []).append(entry.value)
                placed[*entry.keys, len(section[last]) - 1] = entry
            else:
                section[last], placed[entry.keys] = entry.value, entry
        return seed, placed


def _nearest(placed: dict[Location, _Entry], at: Location) -> list[_Entry]:
    """Those at that place or within it. A fault may also be inside one value, or about a key that is missing."""
    found = [entry for place, entry in placed.items() if place[: len(at)] == at]
    return found if found or len(at) == 1 else _nearest(placed, at[:-1])


class _Dumper(yaml.SafeDumper):
    """The YAML writer. Text stays text: in a seed, `${NAME}` would be filled in from the environment."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        text = storable(text).replace("\r\n", "\n").replace("${", "$${")
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)
