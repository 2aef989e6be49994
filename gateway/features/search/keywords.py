"""Keyword search: BM25 over the stems of words."""

import functools
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, KeysView, Sequence, Set
from typing import Generic, TypeVar

import regex

K = TypeVar("K")

SATURATION = 1.2  # BM25's k1
LENGTH_WEIGHT = 0.75  # and its b
MOST_QUERY_TERMS = 64
LONGEST_STEMMED = 32

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_RUN = regex.compile(rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)", regex.VERSION1)
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})", regex.VERSION1)
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_FILLERS = frozenset(
    regex.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could d did do does for from had has have he her him his
        how i if in into is it its ll m me my of on or our please re s she should so some t than that the their them
        then there these they this those to us ve was we were what when where which who why will with would you your""",
    )
)


def terms(text: str) -> list[str]:
    """`getUsers` and `get_user` give the same. Scripts without spaces give characters, and pairs of them."""
    found: list[str] = []
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFKC", text)):
        found += _word_terms(word) if word else [*unspaced, *map(str.__add__, unspaced, unspaced[1:])]
    return found


@functools.lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """A word with humps also counts whole, so that `github` finds `GitHub`."""
    parts = dict.fromkeys(part.casefold() for part in (word, *_HUMP.split(word)))
    return tuple(_stem(_ACCENT.sub("", unicodedata.normalize("NFD", part))) for part in parts if part not in _FILLERS)


def _stem(word: str) -> str:
    import snowballstemmer

    if len(word) > LONGEST_STEMMED or not word.isalpha():
        return word
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer has state, so threads cannot share one


class Keywords(Generic[K]):
    """A BM25 index. Texts under keys. For a list, `Keywords(enumerate(texts))`."""

    def __init__(self, texts: Iterable[tuple[K, str]] = ()) -> None:
        self._counts: dict[str, dict[K, int]] = {}
        self._lengths: dict[K, int] = {}
        self._total_length = 0
        for key, text in texts:
            self.add(key, text)

    def __len__(self) -> int:
        return len(self._lengths)

    @property
    def held(self) -> KeysView[K]:
        return self._lengths.keys()

    def add(self, key: K, text: str) -> None:
        found = terms(text)
        self._lengths[key] = len(found)
        self._total_length += len(found)
        for term, count in Counter(found).items():
            self._counts.setdefault(term, {})[key] = count

    def remove(self, keys: Set[K]) -> None:
        """It passes over every term, so give it all the keys at once."""
        gone = self._lengths.keys() & keys
        self._total_length -= sum(map(self._lengths.pop, gone))
        for term, counts in list(self._counts.items()) if gone else ():
            for key in counts.keys() & gone:
                del counts[key]
            if not counts:
                del self._counts[term]

    def scores(self, query: str, others: Sequence["Keywords[K]"] = ()) -> dict[K, float]:
        """Of each text that shares a term with `query`. With `others`, they are all scored as one body of texts."""
        indexes = [self, *others]
        texts, total_length = sum(map(len, indexes)), sum(index._total_length for index in indexes)
        base, per_term = SATURATION * (1 - LENGTH_WEIGHT), SATURATION * LENGTH_WEIGHT * texts / (total_length or 1)
        holders = {term: sum(len(index._counts.get(term, ())) for index in indexes) for term in terms(query)}
        scores: dict[K, float] = defaultdict(float)
        for term in sorted(filter(holders.get, holders), key=holders.__getitem__)[:MOST_QUERY_TERMS]:
            weight = (SATURATION + 1) * math.log(1 + (texts - holders[term] + 0.5) / (holders[term] + 0.5))
            for index in indexes:
                for key, count in index._counts.get(term, {}).items():
                    scores[key] += weight * count / (count + base + per_term * index._lengths[key])
        return dict(scores)
