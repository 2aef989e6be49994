"""Keeps Python's garbage collector from slowing a start, or a busy gateway."""

import contextlib
import gc
from collections.abc import Callable, Iterator

PUT_OFF_UNTIL = 1000  # minor collections, which is some seven million more objects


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
    young, middle, usual = gc.get_threshold()

    def catch_up() -> None:
        if gc.get_count()[2] > usual:
            gc.collect()

    gc.set_threshold(young, middle, PUT_OFF_UNTIL)
    try:
        yield catch_up
    finally:
        gc.set_threshold(young, middle, usual)
