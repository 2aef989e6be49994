"""The head of a SKILL.md. These files are written for other programs too, so nothing in one is a fault."""

import re
from collections.abc import Mapping
from typing import Self

import yaml

NAMESPACES = ("openclaw", "wunderland", "agentos", "nanobot", "moltbot", "clawdbot")

_FENCED = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_TOP_LEVEL_KEY = re.compile(r"^(?=[\w-]+[ \t]*:)", re.MULTILINE)


class Fields:
    """A mapping in which `anyBins`, `any_bins` and `any-bins` are one key. A value of the wrong shape is absent."""

    def __init__(self, written: object) -> None:
        written = _parsed(written) if isinstance(written, str) else written  # `metadata` may be JSON in a string
        items = written.items() if isinstance(written, Mapping) else ()
        self._values = {_plain(key): value for key, value in items}

    def __bool__(self) -> bool:
        return bool(self._values)

    def text(self, key: str) -> str:
        value = self._values.get(_plain(key))
        return " ".join(value.split()) if isinstance(value, str) else ""

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._values.get(_plain(key))
        items = value.split(",") if isinstance(value, str) else value if isinstance(value, list) else []
        return tuple(item.strip() for item in items if isinstance(item, str) and item.strip())

    def flag(self, key: str, default: bool = False) -> bool:
        word = self.text(key).lower()
        return word in ("true", "yes", "on", "1") or (default and word not in ("false", "no", "off", "0"))

    def within(self, key: str) -> Self:
        return type(self)(self._values.get(_plain(key)))

    @property
    def namespace(self) -> Self:
        """Where the requirements are: under a product's name in `metadata`, in `metadata`, or at the top."""
        metadata = self.within("metadata")
        return next(filter(None, map(metadata.within, NAMESPACES)), metadata or self)


def split(text: str) -> tuple[Fields, str]:
    """The front matter and the body."""
    if not (fenced := _FENCED.match(text)):
        return Fields(None), text.strip()
    head = fenced[1].replace("\xa0", " ")
    return Fields(_parsed(head) or _salvaged(head)), text[fenced.end() :].strip()


def _parsed(text: str) -> dict[str, object]:
    try:
        value = yaml.load(text.expandtabs(2), yaml.BaseLoader)  # every scalar stays text
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}
    return value if isinstance(value, dict) else {}


def _salvaged(head: str) -> dict[str, object]:
    """Key by key, so that an unquoted colon in the description does not show a hidden skill to the model."""
    fields: dict[str, object] = {}
    for entry in _TOP_LEVEL_KEY.split(head):
        key, _, value = entry.partition(":")
        fields |= _parsed(entry) or ({key: value} if _plain(key) == "description" else {})
    return fields


def _plain(key: str) -> str:
    return re.sub(r"[-_\s]", "", key).lower()
