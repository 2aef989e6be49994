"""Keeps a busy event loop from starving the writer.

The writer lets go of the interpreter's lock for each statement, and Python makes it wait 5 ms to get that back. Beside
a loop that never rests, a batch of 40 ms would take two seconds. A shorter wait slows the loop, so it is a last resort.
"""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

LATE_AFTER = 0.4
SHORT_WAIT = 0.0002


@contextlib.contextmanager
def hurrying(since: float) -> Iterator[Callable[[], None]]:
    """Gives a function to call between jobs. `since` is when the first of them was asked for, by `time.monotonic`."""
    usual: float | None = None

    def hurry_if_late() -> None:
        nonlocal usual
        if time.monotonic() - since > LATE_AFTER and (wait := sys.getswitchinterval()) > 2 * SHORT_WAIT:
            usual = wait
            sys.setswitchinterval(SHORT_WAIT)

    try:
        yield hurry_if_late
    finally:
        if usual:
            sys.setswitchinterval(usual)
