"""Scores a message by its words, with VADER's English lexicon and its rules for negation and emphasis."""

import functools
import re

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from gateway.agent.personality.sentiment import Reading

LONGEST_SCORED = 1000  # VADER's time grows with the square of the length

# The lexicon was rated on reviews and tweets. In a request these words are only manners, or the subject.
_NO_FEELING = ("please", "help", "support", "want", "like", "create", "share", "number", "credit", "ok", "okay", "yes")
_CONFUSION = re.compile(
    r"\?\?|\b(?:(?:don'?t|do not|didn'?t|did not|can'?t|cannot) (?:really |quite )?(?:understand|follow|get it)"
    r"|what do you mean|what does (?:that|this|it) mean|(?:can|could) you clarify|please clarify|confus(?:ed|ing)"
    r"|i(?:'?m| am) lost|makes no sense|(?:doesn'?t|does not) make (?:any )?sense)\b",
    re.IGNORECASE,
)


def read(message: str) -> Reading:
    analyzer, text = _analyzer(), message[:LONGEST_SCORED].replace("’", "'")
    score = analyzer.polarity_scores(text)["compound"]
    negative = sum(analyzer.lexicon.get(word, 0) < 0 for word in re.findall(r"[\w']+", text.lower()))
    return Reading(score, abs(score), len(message), negative, bool(_CONFUSION.search(text)))


@functools.cache
def _analyzer() -> SentimentIntensityAnalyzer:
    analyzer = SentimentIntensityAnalyzer()
    for word in _NO_FEELING:
        analyzer.lexicon.pop(word, None)
    return analyzer
