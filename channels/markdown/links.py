"""Which addresses a text holds, and how to keep the others from being clicked."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from channels.markdown.runs import Run

_WORD = re.compile(r'\w[^\s<>"]*')
# Wider than any platform's own detection: a false alarm only changes a word's font.
_ADDRESS_SIGN = re.compile(r"://|mailto:|[\w-]\.[^\W\d_]{2}|\d(?:\.\d{1,3}){3}", re.IGNORECASE)
_TRAILING = ".,:;!?)]}'*’”…。，"
_JSON_ESCAPE = re.compile(r'\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])')


def addresses(text: str) -> frozenset[str]:
    """The addresses in a plain text or in JSON, in the form that `parse` compares its `links` with."""
    from channels.markdown.tokens import MARKUP_AFTER_ADDRESS, readers

    found: set[str] = set()
    for reading in {text, _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), text)}:
        bare = MARKUP_AFTER_ADDRESS.sub(" ", reading).replace('"', " ")
        for start, end in _address_spans(bare):
            found.add(word := bare[start:end])
            found.update(form for match in readers.linkifier.match(word) or () for form in (match.raw, match.url))
    return frozenset(found)


def _address_spans(text: str) -> Iterator[tuple[int, int]]:
    """The words that a platform might turn into links, less the punctuation around them."""
    if not _ADDRESS_SIGN.search(text):
        return
    for match in _WORD.finditer(text):
        if _ADDRESS_SIGN.search(match[0]):
            word = match[0].rstrip(_TRAILING)
            closes_bracket = word.count("(") > word.count(")") and match[0].startswith(")", len(word))
            yield match.start(), match.start() + len(word) + closes_bracket


def defuse(runs: list[Run], links: frozenset[str]) -> list[Run]:
    """Turn every address but `links` into code. Runs are searched as one text, as a platform would see them."""
    text = "".join(" " * len(run.text) if run.code else run.text for run in runs)
    inert = bytearray(len(text))
    for start, end in _address_spans(text):
        if text[start:end] not in links:
            inert[start:end] = b"\1" * (end - start)
    if not any(inert):
        return runs
    pieces, offset = [], 0
    for run in runs:
        start = 0
        for flagged, stretch in groupby(inert[offset : offset + len(run.text)]):
            end = start + len(list(stretch))
            pieces.append(Run(run.text[start:end], run.marks, run.code or bool(flagged)))
            start = end
        offset += len(run.text)
    return pieces
