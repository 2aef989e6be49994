"""The head of a SKILL.md. These files are written for other programs too, so it is read leniently."""

import re
from collections.abc import Mapping
from typing import Self

import yaml

from gateway.core.settings import nearest
from gateway.core.yaml_text import cut_texts, split_front_matter

NAMESPACES = ("openclaw", "wunderland", "agentos", "nanobot", "moltbot", "clawdbot")

_RESTRICTIONS = {"disable-model-invocation": True, "user-invocable": False}
"""The keys that keep a skill from someone, each with the value that does so."""

_WORDS = {True: ("true", "yes", "on", "1"), False: ("false", "no", "off", "0")}
_TIGHT_COLON = re.compile(r"^([\w-]+[ \t]*:)(?=\S)", re.MULTILINE)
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
        return word in _WORDS[True] or (default and word not in _WORDS[False])

    def within(self, key: str) -> Self:
        return type(self)(self._values.get(_plain(key)))

    @property
    def namespace(self) -> Self:
        """Where the requirements are: under a product's name in `metadata`, in `metadata`, or at the top."""
        metadata = self.within("metadata")
        return next(filter(None, map(metadata.within, NAMESPACES)), metadata or self)


def split(text: str) -> tuple[Fields, str]:
    """The front matter and the body. Raises ValueError for a slip that would lift a restriction."""
    head, body = split_front_matter(text)
    if head is None:
        _require_restrictions(Fields(None), text)
        return Fields(None), body
    head = _TIGHT_COLON.sub(r"\1 ", head.replace("\xa0", " "))
    entries = _TOP_LEVEL_KEY.split(head)
    fields = Fields((_parsed(head) or _salvaged(entries)) | _whole_description(entries))
    # Further down, such a line is likelier an example in a skill about skills.
    _require_restrictions(fields, text.rstrip().removesuffix(body) + body.partition("\n\n")[0])
    return fields, body


def _require_restrictions(fields: Fields, text: str) -> None:
    """A line that looks like a restriction has to have taken effect."""
    phrases = [_plain(part) for line in text.splitlines() for part in re.split(r"[{,]", re.sub(r"(^|\s)#.*", "", line))]
    for key, value in _RESTRICTIONS.items():
        if fields.flag(key, default=not value) == value:
            continue
        name = _plain(key)
        harmless = [name + word for word in _WORDS[not value]]
        for phrase in phrases:
            is_alike = len(phrase) <= len(name) + len("enabled") and nearest(phrase[: len(name)], [name], likeness=0.8)
            if is_alike and phrase not in harmless:
                fix = f"`{key}: {_WORDS[value][0]}`"
                raise ValueError(f"has a `{key}` that cannot be read. Write {fix} once, between `---` lines at the top")


def _parsed(text: str) -> dict[str, object]:
    try:
        value = yaml.load(text.expandtabs(2), yaml.BaseLoader)  # every scalar stays text
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}
    return value if isinstance(value, dict) else {}


def _salvaged(entries: list[str]) -> dict[str, object]:
    """Key by key, so that an unquoted colon in the description does not show a hidden skill to the model."""
    fields: dict[str, object] = {}
    for entry in entries:
        key, _, value = entry.partition(":")
        fields |= _parsed(entry) or ({key: value} if _plain(key) == "description" else {})
    return fields


def _whole_description(entries: list[str]) -> dict[str, object]:
    """With the part that YAML drops, if it names a #channel or the like."""
    for entry in entries:
        key, _, value = entry.partition(":")
        if _plain(key) == "description" and _parsed(entry) and any(cut_texts(entry.expandtabs(2), [key.strip()])):
            return {key.strip(): re.sub(r"(?m)^#.*", "", value)}
    return {}


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()
