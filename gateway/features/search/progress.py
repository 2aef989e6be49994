"""How far some indexing has come: a bar on a terminal, and two lines in any log."""

import contextlib
import logging
import sys
from collections.abc import Callable, Iterator
from functools import partial

log = logging.getLogger(__name__)


@contextlib.contextmanager
def progress(title: str, total: int, worth_showing: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount that is done."""
    if total < worth_showing:
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    log.info("%s: %s to do.", title, f"{total:,}")
    hidden = not sys.stderr.isatty()
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, disable=hidden)
    with contextlib.nullcontext() if hidden else bar:
        yield partial(bar.advance, bar.add_task(escape(title), total=total))
    log.info("%s: done.", title)
