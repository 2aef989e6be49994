"""Keeps Python's garbage collector away from what a start builds."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """What imports build stays for good. Scanning it would add seconds to a start, and pauses later."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
