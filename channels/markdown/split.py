"""Cuts a document into parts that each fit a message, at the coarsest boundary that will do.

Parts are filled from the front, so the earlier ones stay the same while a streamed text grows.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, groupby

from channels.markdown.runs import Run, Target, flatten, nest, spelled_out
from channels.markdown.tree import Block, CodeBlock, Divider, Document, Heading, List, Paragraph, Quote, Table, Text

Fits = Callable[[Document], bool]
SpanFits = Callable[[int, int], bool]


def split(document: Document, limit: int, size: Callable[[Document], int]) -> list[Document]:
    """`size` is a document's rendered length. `limit` must leave room for one character inside its lists and styles."""
    return list(_split(document, lambda part: size(part) <= limit))


def _split(document: Document, fits: Fits) -> Iterator[Document]:
    tail: Document = ()
    start = 0

    def span_fits(first: int, last: int) -> bool:
        return fits(tail + document[first:last])

    while start < len(document):
        end = _reach(start, len(document), span_fits)
        if part := tail + document[start:end]:
            yield part
            tail, start = (), end
        else:
            # The last piece of a divided block may share its part with what follows.
            *full, tail = list(_divide(document[start], fits)) or [()]
            yield from full
            start += 1
    if tail:
        yield tail


def _reach(start: int, stop: int, fits: SpanFits, step: int = 1) -> int:
    """The furthest end that fits. It doubles before it bisects, so that no try is much longer than a part."""
    good = start
    while good < stop and fits(start, trial := min(good + step, stop)):
        good, step = trial, step * 2
    doubtful = range(good + 1, min(good + step, stop))
    return good + bisect_left(doubtful, True, key=lambda end: not fits(start, end))


def _divide(block: Block, fits: Fits) -> Iterator[Document]:
    match block:
        case Paragraph() | Heading():
            yield from _divide_text(block, fits)
        case CodeBlock():
            yield from _divide_code(block, fits)
        case Quote():
            yield from ((Quote(part),) for part in _split(block.blocks, lambda part: fits((Quote(part),))))
        case List():
            yield from _divide_list(block, fits)
        case Table():
            yield from _divide_table(block, fits)
        case Divider():
            yield (block,)


def _divide_list(block: List, fits: Fits) -> Iterator[Document]:
    def numbered(index: int, *items: Document) -> Document:
        return (List(items, None if block.start is None else block.start + index),)

    def item_fits(index: int, item: Document) -> bool:
        return fits(numbered(index, item))

    start = 0
    while start < len(block.items):
        end = _reach(start, len(block.items), lambda first, last: fits(numbered(first, *block.items[first:last])))
        if end > start:
            yield numbered(start, *block.items[start:end])
        else:
            # Only an item's first piece has its bullet or number.
            pieces = _split(block.items[start], partial(item_fits, start))
            yield numbered(start, next(pieces, ()))
            yield from pieces
        start = max(end, start + 1)


def _divide_table(block: Table, fits: Fits) -> Iterator[Document]:
    """Each part repeats the header. A row that is too long even alone becomes a paragraph."""

    def headed(first: int, last: int) -> Document:
        return (Table((block.rows[0], *block.rows[first:last]), block.alignments),)

    start = 1
    while start < max(len(block.rows), 2):
        end = _reach(start, len(block.rows), lambda first, last: fits(headed(first, last)))
        if end > start:
            yield headed(start, end)
        else:
            rows = block.rows[:2] if start == 1 else (block.rows[start],)
            yield from _split(tuple(map(_row_as_paragraph, rows)), fits)
        start = max(end, start + 1)


def _row_as_paragraph(row: tuple[Paragraph, ...]) -> Paragraph:
    return Paragraph(tuple(node for cell in row for node in (Text(" | "), *cell.children))[1:])


def _divide_code(block: CodeBlock, fits: Fits) -> Iterator[Document]:
    def piece(start: int, end: int) -> Document:
        return (CodeBlock(block.text[start:end], block.language),)

    return (piece(*span) for span in _spans(block.text, lambda start, end: fits(piece(start, end))))


def _divide_text(block: Paragraph | Heading, fits: Fits) -> Iterator[Document]:
    runs = list(_without_oversized_links(block, fits))
    offsets = [0, *accumulate(len(run.text) for run in runs)]

    def piece(start: int, end: int) -> Document:
        first, last = bisect_right(offsets, start) - 1, bisect_left(offsets, end)
        inside = runs[first:last]
        inside[-1] = inside[-1]._replace(text=inside[-1].text[: end - offsets[last - 1]])
        inside[0] = inside[0]._replace(text=inside[0].text[start - offsets[first] :])
        return (replace(block, children=nest(inside)),)

    text = "".join(run.text for run in runs)
    return (piece(*span) for span in _spans(text, lambda start, end: fits(piece(start, end))))


def _without_oversized_links(block: Paragraph | Heading, fits: Fits) -> Iterator[Run]:
    """An address that no part could hold is spelled out, so that it can be cut like any other word."""

    def target_of(run: Run) -> Target | None:
        return next((mark for mark in run.marks if isinstance(mark, Target)), None)

    for target, group in groupby(flatten(block.children), target_of):
        label = list(group)
        if target is None or fits((replace(block, children=nest([label[0]._replace(text="link")])),)):
            yield from label
        else:
            unlinked = [run._replace(marks=tuple(mark for mark in run.marks if mark != target)) for run in label]
            yield from spelled_out(unlinked, target.url, ())


def _spans(text: str, fits: SpanFits) -> Iterator[tuple[int, int]]:
    """Stretches of `text` that fit. Only a line break at a cut, and stretches that are all blank, are left out."""
    start, step = 0, 256
    while start < len(text):
        end = max(_reach(start, len(text), fits, step), start + 1)
        if end < len(text):
            end = _boundary(text, start, end, fits)
        if not text[start:end].isspace():
            yield start, end
        start, step = end + text.startswith("\n", end), end - start


def _boundary(text: str, start: int, end: int, fits: SpanFits) -> int:
    # A shorter text can render longer, as when a cut leaves a link's label unlike its address.
    for cut in (text.rfind("\n", start, end + 1), text.rfind(" ", start, end) + 1):
        if cut > start and fits(start, cut):
            return cut
    return end
