"""Slack limits each method for the whole workspace. This keeps count, and says when there is room for a draft.

Answers and cards never wait for the count. A draft may use only a share of a limit, and before it first shows, it
reserves the calls that will finish it. An answer that gets no draft is posted whole, which has no such limit.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable

from channels.failures import DraftSkipped, Unavailable

WINDOW = 63  # a minute, and a margin: Slack counts arrivals
UPDATE, START, APPEND, STOP = "chat.update", "chat.startStream", "chat.appendStream", "chat.stopStream"
FOR_DRAFTS = {UPDATE: 25, START: 20, APPEND: 100, STOP: 20}  # the other half of chat.update's 50 is for cards
ABANDONED_AFTER = 900
ASK_AGAIN_AFTER = 5

_LIMITED_BY_CHANNEL = "chat.postMessage"


class Budget:
    """One workspace's recent calls, its reservations, and the pauses that Slack has asked for."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._calls: dict[str, deque[float]] = {method: deque(maxlen=most) for method, most in FOR_DRAFTS.items()}
        self._paused_until: defaultdict[str, float] = defaultdict(float)
        self._reserved: dict[object, tuple[float, tuple[str, ...]]] = {}

    def spend(self, method: str) -> None:
        """Count a call that is about to be made. Raises while Slack has paused its method."""
        now = self._clock()
        if (pause := self._paused_until[method] - now) > 0:
            raise Unavailable(f"Slack's rate limit for {method} was reached", pause)
        if method in self._calls:
            self._calls[method].append(now)

    def pause(self, method: str, seconds: float) -> None:
        if method != _LIMITED_BY_CHANNEL:
            self._paused_until[method] = self._clock() + seconds

    def has_room(self, *methods: str) -> bool:
        return all(self._room(method) > 0 for method in methods)

    def reserve(self, draft: object, *methods: str) -> None:
        """Keep one call of each method for this draft, in place of what it had."""
        self._reserved[draft] = self._clock(), methods

    def release(self, draft: object) -> bool:
        """Returns whether it had a reservation."""
        return self._reserved.pop(draft, None) is not None

    def check_growth(self, method: str) -> None:
        """Raises unless a draft may grow now. Past half of their share drafts slow down, to leave room for more."""
        half, calls = FOR_DRAFTS[method] / 2, self._calls[method]
        room = self._room(method)
        if room <= 0:
            raise DraftSkipped(f"drafts have used their share of {method}", ASK_AGAIN_AFTER)
        if room <= half and calls and (wait := calls[-1] + WINDOW / half - self._clock()) > 0:
            raise DraftSkipped(f"drafts have used half their share of {method}", wait)

    def _room(self, method: str) -> int:
        now = self._clock()
        if self._paused_until[method] > now:
            return 0
        self._reserved = {draft: held for draft, held in self._reserved.items() if held[0] > now - ABANDONED_AFTER}
        reserved = sum(method in methods for _, methods in self._reserved.values())
        return FOR_DRAFTS[method] - reserved - sum(at > now - WINDOW for at in self._calls[method])
