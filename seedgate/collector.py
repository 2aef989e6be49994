"""Keeps Python's garbage collector from slowing a start, or a busy gateway."""

import contextlib
import gc
from collections.abc import Callable, Iterator

# Most of a turn's objects are freed before the 5,000th, and so never scanned. The last figure forces a full collection
# after some seven million more objects, however busy it is.
THRESHOLDS = (5000, 2, 400)
DUE_AFTER = 4


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """What imports build stays for good. Scanning it would add seconds to a start, and pauses later."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


@contextlib.contextmanager
def full_collections_put_off() -> Iterator[Callable[[], None]]:
    """In a crowd, one would stop everything to scan every waiting turn, and free little.

    Gives a function to call at quiet moments, which makes one if it is due.
    """
    usual = gc.get_threshold()

    def catch_up() -> None:
        if gc.get_count()[2] >= DUE_AFTER:
            gc.collect()

    gc.set_threshold(*THRESHOLDS)
    try:
        yield catch_up
    finally:
        gc.set_threshold(*usual)
