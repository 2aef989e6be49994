"""Scanning text for patterns: off the event loop if it is long, and without the Unicode tricks that hide a phrase.

Such tricks fool a pattern but not a model. Characters are normalised one at a time: over a whole string, sorting a
long run of combining marks is quadratic.
"""

import asyncio
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar

_Result = TypeVar("_Result")

_SHORT_TEXT = 8192  # characters; longer than most chat messages can be
_NOT_PLAIN = re.compile(r"[^\t\n\r -~]")
_TAG_BLOCK = 0xE0000  # an invisible copy of ASCII, which models read
_BLANK_LETTERS = "\u115f\u1160\u3164\uffa0\u2800"

# Cyrillic, Greek, small capitals and other letters that pass for Latin ones.
_LOOK_ALIKES = {
    "a": "аАαΑɑᴀ",
    "b": "ВьΒʙ",
    "c": "сСᴄς",
    "d": "ԁᴅđ",
    "e": "еЕεΕᴇ",
    "f": "ꜰ",
    "g": "ɡɢ",
    "h": "һНΗʜ",
    "i": "іІιΙıɪ",
    "j": "јЈᴊ",
    "k": "кКκΚᴋ",
    "l": "ӏʟł",
    "m": "мМΜᴍ",
    "n": "пηΝɴո",
    "o": "оОοΟᴏøօ",
    "p": "рРρΡᴘ",
    "q": "ԛ",
    "r": "гʀ",
    "s": "ѕЅꜱ",
    "t": "тТτΤᴛ",
    "u": "υᴜս",
    "v": "νѵᴠ",
    "w": "ԝωᴡ",
    "x": "хХχΧ",
    "y": "уУγΥʏ",
    "z": "Ζᴢ",
    "'": "‘’ʼ",
    '"': "“”",
    "-": "‐–—−",
}
_LATIN = {look_alike: latin for latin, look_alikes in _LOOK_ALIKES.items() for look_alike in look_alikes}


def reveal(text: str) -> str:
    """NFKC, with hidden ASCII spelled out and other invisible characters dropped."""
    return _NOT_PLAIN.sub(lambda match: _reveal(match[0]), text)


def fold(revealed: str) -> str:
    """Lower case, with accents dropped and look-alikes made Latin."""
    return _NOT_PLAIN.sub(lambda match: _fold(match[0]), revealed).lower()


@lru_cache(maxsize=4096)
def _reveal(character: str) -> str:
    if ord(" ") <= ord(character) - _TAG_BLOCK <= ord("~"):
        return chr(ord(character) - _TAG_BLOCK)
    if character.isspace():
        return " "
    if unicodedata.category(character) in ("Cc", "Cf", "Cs") or character in _BLANK_LETTERS:
        return ""
    normal = unicodedata.normalize("NFKC", character)
    return normal if len(normal) <= 4 else character  # a few ligatures expand to whole phrases


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    parts = unicodedata.normalize("NFD", character)
    return "".join(_LATIN.get(part, part) for part in parts if unicodedata.category(part) not in ("Mn", "Me"))


async def scan(scanner: Callable[[str], _Result], text: str, *, may_be_slow: bool = False) -> _Result:
    """Scans a short text in place, since handing it to a thread would cost more than the scan."""
    if len(text) <= _SHORT_TEXT and not may_be_slow:
        return scanner(text)
    return await asyncio.to_thread(scanner, text)
