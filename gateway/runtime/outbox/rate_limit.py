"""Keeps sends under a platform's limits."""

from collections import deque

from channels.contract import Rate

MARGIN = 1.05  # the platform counts arrivals, which jitter


class RateLimiter:
    """The recent sends of one chat, or of one account, in monotonic time."""

    def __init__(self, rate: Rate | None) -> None:
        self._rate = rate or Rate(1, 0)
        self.counts_edits = self._rate.counts_edits
        self._sent: deque[float] = deque(maxlen=self._rate.count)
        self.last = 0.0
        self.last_by_wall_clock = 0.0  # to compare with stored times, and never to wait for

    def note(self, now: float, edits_draft: bool = False) -> None:
        self.last = now
        if self._rate.counts_drafts or not edits_draft:
            self._sent.append(now)

    def take_back(self) -> None:
        """The latest send did not take place after all."""
        if self._sent and self._sent[-1] == self.last:
            self._sent.pop()

    def free_at(self) -> float:
        """When one more fits."""
        return self._sent[0] + self._rate.seconds * MARGIN if len(self._sent) == self._rate.count else 0

    def free_for_draft_at(self) -> float:
        """Drafts are spread out and use only part of the allowance, so that the answer never has to wait for them."""
        return max(self.free_at(), self.last + 1.5 * self._rate.seconds / self._rate.count)

    def forgettable_at(self) -> float:
        return self.last + self._rate.seconds * MARGIN
