"""A provider's error may repeat the request that it refuses, and errors are logged."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

RUN = 3  # words in a row. Fewer are often shared by chance

_ESCAPE = re.compile(r"\\{1,4}(?:u([0-9a-fA-F]{4})|[nrt])")
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+")  # where no spaces are written, each character is a word


def without_echoes(error: str, sent: Iterable[str]) -> str:
    """`error` with an ellipsis wherever it repeats a run of words from `sent`, or the whole of a shorter text."""
    found = list(_WORD.finditer(plain := _unescaped(error)))
    words = [each[0] for each in found]
    own = {run for length in range(1, RUN + 1) for run in _runs(words, length)}
    shared: set[tuple[str, ...]] = set()
    for text in sent:
        theirs = _WORD.findall(_unescaped(text))
        shared |= own.intersection(_runs(theirs, min(RUN, len(theirs))))
    if not shared:
        return error
    hidden = [False] * len(plain)
    for length in range(1, RUN + 1):
        for first, run in enumerate(_runs(words, length)):
            if run in shared:
                start, end = found[first].start(), found[first + length - 1].end()
                hidden[start:end] = [True] * (end - start)
    stretches = itertools.groupby(range(len(plain)), hidden.__getitem__)
    return "".join("…" if is_hidden else "".join(plain[at] for at in stretch) for is_hidden, stretch in stretches)


def texts_in(value: object) -> Iterator[str]:
    """All that was written in chat messages, tool arguments included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item)
    elif isinstance(value, dict):
        yield from texts_in([value.get(key) for key in ("content", "text", "tool_calls", "function", "arguments")])


def _runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
