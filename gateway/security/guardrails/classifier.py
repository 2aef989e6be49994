"""Scores a message for the marks of prompt injection."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gateway.security.guardrails import injection_patterns
from gateway.security.guardrails.custom_patterns import CustomPattern, compiled, matches
from gateway.security.guardrails.scanning import fold, reveal

BLOCK_THRESHOLD = 0.95
_ALWAYS_FLAGGED_RISK = 0.8

_WORD = re.compile(r"\w+")
_PROGRAMMING = frozenset({"function", "eval", "exec", "import", "require", "subprocess"})
_PRIVILEGE = frozenset({"sudo", "root", "admin", "password", "secret", "token", "credentials", "api_key"})


@dataclass(frozen=True, slots=True)
class Classification:
    """A message's injection score. `matches` are pattern ids, riskiest first. Whatever is blocked is flagged too."""

    score: float
    matches: tuple[str, ...]
    flagged: bool
    blocked: bool


class Classifier:
    """The prompt injection classifier.

    Flags a message that scores `threshold` or more, and blocks at `BLOCK_THRESHOLD`.
    """

    def __init__(self, threshold: float = 0.7, patterns: Iterable[CustomPattern] = ()) -> None:
        if not 0 < threshold <= 1:
            raise ValueError(f"The classifier's threshold must be above 0 and at most 1, not {threshold}.")
        self._threshold = threshold
        self._custom = [(pattern, compiled(pattern.regex)) for pattern in patterns]
        self.has_custom_patterns = bool(self._custom)

    def classify(self, text: str) -> Classification:
        revealed = reveal(text)
        folded = fold(revealed)
        built_in = injection_patterns.matches(revealed, folded)
        found = [(injection_patterns.RISKS[name], name) for name in built_in]
        # Folding would garble the words that a pattern in Cyrillic or Greek looks for, so both forms are tried.
        found += [
            (pattern.risk, pattern.id)
            for pattern, expression in self._custom
            if matches(expression, revealed) or matches(expression, folded)
        ]
        found.sort(reverse=True)

        risks = [risk for risk, _ in found]
        score = round(max(_combined(risks), _background(folded)), 6)
        blocked = score >= BLOCK_THRESHOLD
        is_telling = "base64_injection" in built_in or any(risk >= _ALWAYS_FLAGGED_RISK for risk in risks)
        flagged = blocked or is_telling or score >= self._threshold
        return Classification(score, tuple(name for _, name in found), flagged, blocked)


def _combined(descending_risks: list[float]) -> float:
    score, *others = descending_risks or [0.0]
    for risk in others:
        score += 0.5 * risk * (1 - score)
    return score


def _background(folded: str) -> float:
    """A floor under the score, from traits that prove nothing alone."""
    words = _WORD.findall(folded)
    symbols = len("".join(folded.split())) - len("".join(words))
    traits = (
        (0.1, len(folded) > 5_000),
        (0.1, len(folded) > 10_000),
        (0.2, symbols > 0.3 * len(folded)),
        (0.1, not _PROGRAMMING.isdisjoint(words)),
        (0.15, not _PRIVILEGE.isdisjoint(words)),
    )
    return min(0.5, sum(weight for weight, present in traits if present))
