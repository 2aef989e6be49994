"""Vectors that need no model: texts are as similar as the words that they share."""

import re
import zlib
from collections.abc import Mapping


def embed(text: str, dimensions: int, synonyms: Mapping[str, str]) -> list[float]:
    """A word in `synonyms` counts as another, which stands in for meaning that keywords cannot see."""
    vector = [0.0] * dimensions
    for word in re.findall(r"[^\W_]{4,}", text.casefold()) or [text]:
        vector[zlib.crc32(synonyms.get(word, word).encode()) % dimensions] += 1
    return vector
