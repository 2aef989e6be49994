"""What seeds, skills and souls share as YAML that people type: front matter, and a `#` that was meant as text."""

import re
from collections.abc import Collection, Iterator

import yaml

_OPENING_FENCE = re.compile(r"(?:\s|<!--.*?-->|#[^\n]*\n(?=\s*+-{3,}\s*+[\w-]+:))*+-{3,}[ \t]*\n", re.DOTALL)
"""Comments may stand above it. A `#` line is one only if keys follow, since a heading may have a rule below it."""

FRONT_MATTER = re.compile(rf"{_OPENING_FENCE.pattern}(.*?)^(?:-{{3,}}|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)

_COMMENT = re.compile(r"[ \t]+#[^\r\n\0]*|[ \t]*\r?\n[ \t]+#\w[^\r\n\0]*")
_END_OF_SENTENCE = (".", "!", "?")


def is_unclosed(text: str) -> bool:
    """Whether a text in which `FRONT_MATTER` found nothing begins with some all the same."""
    opening = _OPENING_FENCE.match(text)
    return bool(opening and re.match(r"\s*[\w-]+:", text[opening.end() :]))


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
