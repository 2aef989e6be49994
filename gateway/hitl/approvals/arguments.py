"""A call's arguments as lines of a card: text as text, a change as a diff, and nested values as YAML."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pydantic import JsonValue

from channels.content import Fact
from gateway.core.text import visible
from gateway.core.tool.signature import Arguments

MOST_COMPARED = 400  # lines. Comparing can take cubic time, and a card is drawn inside a transaction
_CHANGES = (("old", "new"), ("oldText", "newText"), ("old_text", "new_text"), ("old_string", "new_string"))
_PLAIN_NAME = re.compile(r"[\w-]{1,64}")
_PLAIN_SCALAR = re.compile(r"(?!(?:true|false|null|yes|no)\Z)[^\W\d][\w .,'@/+-]*(?<! )", re.IGNORECASE)
_EDGES = re.compile(r"\A[ \t\n]+|(?<![ \t\n])[ \t\n]+\Z")
_MARKS = str.maketrans({" ": "␣", "\t": "⇥", "\n": "↵"})


class _Change(NamedTuple):
    """Two values that are shown as one diff."""

    old: str
    new: str

    def __str__(self) -> str:
        old, new = (_lines(text) if text else [] for text in self)
        if max(len(old), len(new)) > MOST_COMPARED:
            steps = [("replace", 0, len(old), 0, len(new))]
        else:
            steps = list(difflib.SequenceMatcher(None, old, new).get_opcodes())
        lines: list[str] = []
        for step, old_from, old_to, new_from, new_to in steps:
            lines += (f"{' ' if step == 'equal' else '-'} {line}" for line in old[old_from:old_to])
            lines += (f"+ {line}" for line in new[new_from:new_to] if step != "equal")
        return "\n".join(lines)


def facts(arguments: Arguments, remarks: Mapping[str, str]) -> Iterator[Fact]:
    """`remarks` are by the argument's name."""
    for names, value in _entries(arguments):
        name = " → ".join(names)
        if isinstance(value, _Change):
            old, new = map(remarks.get, names)
            remark = new if old == new else "; ".join(f"{each}: {remarks[each]}" for each in names if each in remarks)
            yield Fact(name=name, value=visible(str(value)), remark=remark, language="diff")
        elif not (_PLAIN_NAME.fullmatch(name) and visible(name) == name):
            # An open schema lets the model make up a name, which could pass for a line of the card or be a link.
            yield _fact("Argument", {name: value}, remarks.get(name))
        else:
            yield _fact(name, value, remarks.get(name))


def _fact(name: str, value: JsonValue, remark: str | None) -> Fact:
    if isinstance(value, dict | list):
        return Fact(name=name, value=visible("\n".join(_yaml(value))), remark=remark, language="yaml")
    if isinstance(value, str) and value.strip() and ("\n" in value or value == value.strip()):
        return Fact(name=name, value=visible(_text(value)), remark=remark)
    return Fact(name=name, value=visible(json.dumps(value, ensure_ascii=False)), remark=remark)


def _entries(mapping: Mapping[str, JsonValue]) -> Iterator[tuple[tuple[str, ...], JsonValue | _Change]]:
    """Its names and values, with each old text and its new one taken together."""
    changes = {
        old: (new, _Change(before, after))
        for old, new in _CHANGES
        if isinstance(before := mapping.get(old), str) and isinstance(after := mapping.get(new), str)
        if _lines(before) != _lines(after)
    }
    merged = {new for new, _ in changes.values()}
    for name, value in mapping.items():
        if name in changes:
            yield (name, changes[name][0]), changes[name][1]
        elif name not in merged:
            yield (name,), value


def _lines(text: str) -> list[str]:
    """A carriage return is left to be spelt out, unless every line ends in one."""
    return text.split("\r\n" if text.count("\r\n") == text.count("\n") else "\n")


def _text(text: str) -> str:
    """Platforms trim a text, so the space at its edges gets marks."""
    return _EDGES.sub(lambda edge: edge[0].translate(_MARKS), "\n".join(_lines(text)))


def _yaml(value: JsonValue | _Change) -> list[str]:
    """Not by PyYAML, which puts a text that has a tab or a trailing space on one line, with \\n for its breaks."""
    if isinstance(value, _Change):
        return ["|", *str(value).split("\n")]
    if isinstance(value, str) and "\n" in value and value.strip():
        return ["|", *_text(value).split("\n")]
    if isinstance(value, list) and value:
        return [line for item in value for line in _under("-", _yaml(item))]
    if not (isinstance(value, dict) and value):
        return [_scalar(value)]
    lines: list[str] = []
    for names, item in _entries(value):
        nested = isinstance(item, dict | list) and bool(item)
        lines += _under(f"{' → '.join(map(_scalar, names))}:", [""] * nested + _yaml(item))
    return lines


def _under(head: str, lines: list[str]) -> list[str]:
    return [f"{head} {lines[0]}" if lines[0] else head, *(f"  {line}" for line in lines[1:])]


def _scalar(value: JsonValue) -> str:
    is_plain = isinstance(value, str) and _PLAIN_SCALAR.fullmatch(value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)
