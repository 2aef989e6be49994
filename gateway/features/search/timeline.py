"""Ranking by who said a text, when, and beside what. The line with an answer often has none of the question's words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

import regex

from gateway.features.search.keywords import terms
from gateway.features.search.periods import Period
from gateway.features.search.tables import Moment

SESSION_GAP = 6 * 3600
NEIGHBOUR_SHARES = (0.4, 0.3, 0.15)  # of a match's score, for the texts one, two and three places after it
EARLIER_SHARE = 0.75  # of those, for the texts before it, since an answer follows its question
SESSION_SHARE = 0.2
MOST_SURROUNDED = 100  # matches, since more would not fit a prompt
SPEAKER_GAIN = 0.75
PERIOD_BASE, PERIOD_GAIN = 0.2, 1.0
TOLD_WITHIN = 7 * 24 * 3600  # what happened in a period is often told a little later, which gains half
LEAST_LINES = 10  # with one label, before it is taken for a speaker's

_NAME = r"\p{L}[\p{L}\p{M}-]*"
_STAMP = r".{0,45}?[\d\])]\W{1,3}"  # a transcript's date or time
_LABEL = regex.compile(rf"(?:{_STAMP})??({_NAME})(?: \p{{Lu}}\w+){{0,2}}(?::\s| said\b)")
_MENTION = regex.compile(_NAME)


class _Line(NamedTuple):
    moment: Moment
    speaker: str
    session: list[str]
    offset: int


class Timeline:
    """One partition's entries in order, as sessions: runs in one room with no long silence."""

    def __init__(self) -> None:
        self.speakers: Counter[str] = Counter()
        self._lines: dict[str, _Line] = {}
        self._latest: dict[str, _Line] = {}

    def add(self, id: str, text: str, moment: Moment) -> None:
        label = _LABEL.match(text)
        self._append(id, moment, label[1].casefold() if label else "")

    def keep_only(self, living: Set[str]) -> None:
        if not self._lines.keys() <= living:
            left = [(id, line) for id, line in self._lines.items() if id in living]
            self.speakers, self._lines, self._latest = Counter(), {}, {}
            for id, line in left:
                self._append(id, line.moment, line.speaker)

    def with_neighbours(self, scores: Mapping[str, float], matches: Set[str]) -> dict[str, float]:
        """The best matches and the texts around them. `scores` has the best first.

        Each gains a share of its better neighbour's score at each distance, and of its session's best.
        """
        spread = {}
        best_of_session: dict[str, float] = {}
        reach = len(NEIGHBOUR_SHARES)
        for id in islice((id for id in scores if id in matches and id in self._lines), MOST_SURROUNDED):
            *_, session, offset = self._lines[id]
            best_of_session[session[0]] = max(best_of_session.get(session[0], 0), scores[id])
            spread.update(dict.fromkeys(session[max(0, offset - reach) : offset + reach + 1], 0.0))
        for id in spread:
            *_, session, offset = self._lines[id]
            score = scores.get(id, 0) + SESSION_SHARE * best_of_session[session[0]]
            for distance, share in enumerate(NEIGHBOUR_SHARES, 1):
                before = scores.get(session[offset - distance], 0) if offset >= distance else 0
                after = scores.get(session[offset + distance], 0) if offset + distance < len(session) else 0
                score += share * max(before, EARLIER_SHARE * after)
            spread[id] = score
        return spread

    def during(self, periods: Sequence[Period]) -> list[str]:
        return [id for start, end in periods for id, line in self._lines.items() if start <= line.moment.time < end]

    def favoured(self, scores: Mapping[str, float], speakers: Set[str], periods: Sequence[Period]) -> dict[str, float]:
        """New scores for the texts that are by one of `speakers`, or from one of `periods`."""
        raised = {}
        for id in scores.keys() & self._lines.keys() if speakers or periods else ():
            line = self._lines[id]
            timely = max((_timeliness(line.moment.time, period) for period in periods), default=0)
            gain = (1 + PERIOD_GAIN * timely) * (1 + SPEAKER_GAIN * (line.speaker in speakers))
            raised[id] = (scores[id] + PERIOD_BASE * timely) * gain
        return raised

    def _append(self, id: str, moment: Moment, speaker: str) -> None:
        last = self._latest.get(moment.room)
        session = last.session if last and abs(moment.time - last.moment.time) <= SESSION_GAP else []
        self._lines[id] = self._latest[moment.room] = _Line(moment, speaker, session, len(session))
        session.append(id)
        self.speakers[speaker] += 1


def speakers_in(query: str, timelines: Iterable[Timeline]) -> set[str]:
    """A name that is also a filler word, such as Will, counts only with its capital."""
    words = {word.casefold() for word in _MENTION.findall(query) if word.istitle() or terms(word)}
    counts = [timeline.speakers for timeline in timelines]
    return {word for word in words if sum(lines[word] for lines in counts) >= LEAST_LINES}


def without_speakers(query: str, speakers: Set[str]) -> str:
    """For the embedding model, to which a name outweighs the subject: "Bye, Ana!" would be near any question on her."""
    return _MENTION.sub(lambda word: "someone" if word[0].casefold() in speakers else word[0], query)


def _timeliness(time: float, period: Period) -> float:
    if period.start <= time < period.end:
        return 1
    return 0.5 if period.end <= time < period.end + TOLD_WITHIN else 0
