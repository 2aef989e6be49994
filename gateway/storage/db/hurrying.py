"""Keeps a busy event loop from starving the store's threads while a platform waits for its acknowledgement.

They let go of the interpreter's lock for each statement, and Python makes them wait 5 ms to get it back. Beside a loop
that never rests, a batch of 40 ms then takes two seconds. A shorter wait costs a tenth of the throughput.
"""

import asyncio
import contextlib
import sys
from collections.abc import Iterator

SHORT_WAIT = 0.0002

_usual_waits: list[float] = []  # one for each caller, and the first is the program's own


@contextlib.contextmanager
def hurrying_after(seconds: float) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.callback(asyncio.get_running_loop().call_later(seconds, stack.enter_context, hurrying()).cancel)
        yield


@contextlib.contextmanager
def hurrying() -> Iterator[None]:
    _usual_waits.append(sys.getswitchinterval())
    sys.setswitchinterval(SHORT_WAIT)
    try:
        yield
    finally:
        sys.setswitchinterval(_usual_waits.pop())
