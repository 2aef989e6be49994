"""Whether a person typed an argument, in which case outside content did not make it up."""

import re
from collections.abc import Collection, Iterator

import regex
from pydantic import JsonValue

from gateway.core.tool.signature import Arguments, Signature

MOST_OCCURRENCES = 1000
_QUOTE = re.compile(r"^[ \t]*(?:>>>(?s:.*)|>.*)", re.MULTILINE)
# Around a value there is a space or the text's end, beyond any brackets, quotation marks, emphasis or currency sign.
# Any other neighbour may belong to the same address, path or number, and so may digits beyond one space.
_SPACE = r"(?:[\s\u3001\uff01\uff0c\uff1a\uff1b\uff1f]|\u3002(?![A-Za-z0-9]))"  # U+3002 is a dot in a host's name
_MARKS = r"""[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Sc}<>"'`*]{0,4}"""
_SPACED_DIGITS = r"(?<=\d\)?[^\S\n]?\(?)(?<!\d)(?=\d)|(?<=\d)(?=\)?[^\S\n]\(?\d)"
_STARTS = regex.compile(rf"(?<=(?:\A|{_SPACE}){_MARKS}#?)(?!{_SPACED_DIGITS})")
_ENDS = regex.compile(rf"(?={_MARKS}[.,;:!?]?{_MARKS}(?:\Z|{_SPACE}))(?!{_SPACED_DIGITS})")


def without_quotes(message: str) -> str:
    """A message without the lines that it marks as somebody else's."""
    return _QUOTE.sub("", message)


def stands_whole(value: JsonValue, *texts: str) -> bool:
    """Whether the value is in one of the texts letter for letter, and not as part of a longer word, address or number.

    Of a list or a mapping, every part has to be. Nobody types an empty value, a boolean or null.
    """
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return bool(value) and all(stands_whole(item, *texts) for item in value)
    return any(_occurs(spelling, text) for spelling in _spellings(value) for text in texts)


def untyped(signature: Signature, arguments: Arguments, texts: Collection[str]) -> list[str]:
    """The arguments that are neither at their default nor typed. One that the schema lacks has a made-up name."""
    shapes = signature.schema.get("properties", {})

    def is_default(name: str) -> bool:
        return isinstance(shape := shapes[name], dict) and "default" in shape and shape["default"] == arguments[name]

    return [
        name
        for name, value in arguments.items()
        if name not in shapes or not (is_default(name) or stands_whole(value, *texts))
    ]


def _spellings(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str) and value and value == value.strip():
        yield value
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield str(value).removesuffix(".0")
        if isinstance(value, float) and round(value, 2) == value:
            yield from (str(value), f"{value:.2f}")


def _occurs(value: str, text: str) -> bool:
    at = -1
    for _ in range(MOST_OCCURRENCES):
        if (at := text.find(value, at + 1)) < 0:
            break
        if _STARTS.match(text, at) and _ENDS.match(text, at + len(value)):
            return True
    return False
