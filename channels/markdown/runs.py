"""Inline content laid flat, so that it can be searched and cut without regard to how its styles nest."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from channels.markdown.tree import Code, Inline, Link, Styled, Text


class Target(NamedTuple):
    url: str


Mark = Literal["bold", "italic", "strike"] | Target


class Run(NamedTuple):
    """A stretch of text that looks the same throughout. `marks` are outermost first."""

    text: str
    marks: tuple[Mark, ...] = ()
    code: bool = False


def flatten(inlines: Iterable[Inline], marks: tuple[Mark, ...] = ()) -> Iterator[Run]:
    for node in inlines:
        if isinstance(node, Text | Code):
            yield Run(node.text, marks, isinstance(node, Code))
        else:
            yield from flatten(node.children, (*marks, node.style if isinstance(node, Styled) else Target(node.url)))


def nest(runs: Iterable[Run], depth: int = 0) -> tuple[Inline, ...]:
    """The inverse of `flatten`. Neighbours that look the same are joined."""
    nodes: list[Inline] = []
    filled = (run for run in runs if run.text)
    for mark, group in groupby(filled, lambda run: run.marks[depth] if depth < len(run.marks) else None):
        if mark is None:
            for code, alike in groupby(group, lambda run: run.code):
                text = "".join(run.text for run in alike)
                nodes.append(Code(text) if code else Text(text))
        elif isinstance(mark, Target):
            nodes.append(Link(mark.url, nest(group, depth + 1)))
        else:
            nodes.append(Styled(mark, nest(group, depth + 1)))
    return tuple(nodes)


def spelled_out(label: list[Run], url: str, marks: tuple[Mark, ...]) -> list[Run]:
    """What stands in for a link that must not be one: its label, then its address as code."""
    text = "".join(run.text for run in label)
    if text in ("", url, url.removeprefix("mailto:")):
        return [Run(text or url, marks, code=True)]
    return [*label, Run(" (", marks), Run(url, marks, code=True), Run(")", marks)]
