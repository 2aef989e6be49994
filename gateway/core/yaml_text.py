"""YAML that people type and read: front matter, a `#` that was meant as text, and writing it."""

import contextlib
import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import yaml

_OPENING_FENCE = re.compile(r"(?:\s|<!--.*?-->|#[^\n]*\n(?=\s*+-{3,}\s*+[\w-]+:))*+-{3,}[ \t]*\n", re.DOTALL)
"""Comments may stand above it. A `#` line is one only if keys follow, since a heading may have a rule below it."""

_FRONT_MATTER = re.compile(rf"{_OPENING_FENCE.pattern}(.*?)^(?:-{{3,}}|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)

_COMMENT = re.compile(r"[ \t]+#[^\r\n\0]*|[ \t]*\r?\n[ \t]+#\w[^\r\n\0]*")
_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_END_OF_SENTENCE = (".", "!", "?")


def split_front_matter(text: str) -> tuple[str | None, str]:
    """The front matter, if there is any, and the body. Raises ValueError."""
    if fenced := _FRONT_MATTER.match(text):
        return fenced[1], text[fenced.end() :].strip()
    if (opening := _OPENING_FENCE.match(text)) and re.match(r"\s*[\w-]+:", text[opening.end() :]):
        raise ValueError("has front matter that never ends. Add a line with `---` below it")
    return None, text.strip()


class _Dumper(yaml.SafeDumper):
    """A writer that quotes whatever YAML 1.1 or 1.2 would take for something other than text."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        disputed = re.search(r"\A[-+]?\.?\d\S*\Z|[\x85\u2028\u2029]", text)  # a number, or a line's end, to one of them
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if disputed else "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


class _Loader(yaml.BaseLoader):
    """A reader for which a bare word is text unless JSON knows it. So `no` is not false, and `010` is not octal."""

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        text = super().construct_scalar(node)
        if node.style:
            return text
        return None if text in ("", "~") else json.loads(text) if _JSON_SCALAR.fullmatch(text) else text


def load_yaml(text: str) -> object:
    """A JSON value that someone has typed, as JSON or as YAML. Raises ValueError."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, _Loader)):  # they can multiply a text
            raise ValueError("aliases such as *name are not read")
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        where = f" (line {error.problem_mark.line + 1})" if error.problem_mark else ""
        raise ValueError(f"this is not valid YAML or JSON{where}") from None
    except (yaml.YAMLError, RecursionError, OverflowError):
        raise ValueError("this is not valid YAML or JSON") from None


def cut_off(node: yaml.Node, prose: bool = True) -> str:
    """The rest of an unquoted text, if YAML took for a comment what does not look like one.

    A comment has a space after its `#`. After `prose`, it also follows two spaces, a full stop or a single word.
    """
    if not isinstance(node, yaml.ScalarNode) or node.style or not (text := node.end_mark.buffer):
        return ""
    if not (comment := _COMMENT.match(text, node.end_mark.pointer or 0)):
        return ""
    gap, _, words = comment[0].partition("#")
    if "\n" in gap:  # the text goes on in the next line, unless that is a key or an item that was commented out
        return comment[0] if node.value and not re.match(r"[\w-]+:", words) else ""
    in_sentence = prose and len(gap) == 1 and " " in node.value and not node.value.endswith(_END_OF_SENTENCE)
    return comment[0] if words[:1].strip() or (in_sentence and words.strip()) else ""


def advice_on_cut(rest: str) -> str:
    start = " ".join(rest.split()[:3])
    return (
        f"YAML drops the text from `{start}` on as a comment. Put the whole text in quotes. "
        "If it is a comment, put two spaces before the # and one after it"
    )


def cut_texts(front_matter: str, keys: Collection[str]) -> Iterator[str]:
    """What is cut off the texts, or lists of texts, under `keys`. Raises YAMLError."""
    root = yaml.compose(front_matter, yaml.BaseLoader)
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        if key.value in keys:
            yield from filter(None, map(cut_off, value.value if isinstance(value, yaml.SequenceNode) else [value]))
