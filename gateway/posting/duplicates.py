"""Whether a seed has said much the same lately."""

import re

from sqlmodel import col, select

from gateway.basics.clock import UNITS
from gateway.store.tables import TurnRow
from gateway.store.tables.posting import Observation
from gateway.store.transaction import Tx

ALIKE = 0.85
WITHIN = UNITS["d"]
LONGEST_COMPARED = 4000


def repeats(tx: Tx, seed: str, text: str) -> bool:
    """The posts are read from their turns, so that there is no further copy for erasure to find."""
    lately = (Observation.seed == seed, Observation.outcome == "posted", col(Observation.ended_at) > tx.now - WITHIN)
    rows = tx.rows(TurnRow, select(TurnRow).where(col(TurnRow.id).in_(select(Observation.turn).where(*lately))))
    return any(similarity(text, row.turn.answer or "") >= ALIKE for row in rows if row.turn.items)


def similarity(one: str, other: str) -> float:
    """The share of three-letter runs that both have. Letter case, punctuation and spacing do not count."""
    ours, theirs = _trigrams(one), _trigrams(other)
    return len(ours & theirs) / len(ours | theirs)


def _trigrams(text: str) -> set[str]:
    text = text[:LONGEST_COMPARED]
    words = " ".join(re.findall(r"\w+", text.casefold())) or text
    return {words[start : start + 3] for start in range(max(1, len(words) - 2))}
