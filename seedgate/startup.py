"""What comes before the gateway's imports: the import path, and the interpreter's settings.

Python would import a user's own `gateway.py` or `channels.py` in place of our package of that name.
"""

import contextlib
import gc
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
YOUNG_OBJECTS = 10_000
SWITCH_INTERVAL = 0.0005


def prefer_our_packages() -> None:
    """For a process of our own. A folder that holds such a file goes to the end of the import path."""
    theirs = [folder for folder in sys.path if _shadow_in([folder]) and Path(folder).resolve() != ROOT]
    sys.path[:] = [folder for folder in sys.path if folder not in theirs]
    import_module("channels")  # a namespace package, which would lose to a module anywhere on the path
    sys.path += theirs


def refuse_shadowing() -> None:
    """For a host program, whose imports are not ours to change."""
    if found := _shadow_in(sys.path):
        raise ImportError(f"Rename {found}, because it hides Seedgate's own package `{found.stem}`.")


def _shadow_in(folders: list[str]) -> Path | None:
    for name in ("gateway", "channels"):
        spec = getattr(sys.modules.get(name), "__spec__", None) or PathFinder.find_spec(name, folders)
        if spec and spec.origin and (file := Path(spec.origin)).resolve().parent != ROOT / name:
            return file.parent if spec.submodule_search_locations else file
    return None


@contextlib.contextmanager
def gc_paused() -> Iterator[None]:
    """What imports build stays for good. Scanning it would add seconds to a start, and pauses later."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def tune_for_serving() -> None:
    """For a process of our own."""
    # One turn makes more than the usual 700 objects, so they would be scanned again and again while still in use.
    gc.set_threshold(YOUNG_OBJECTS)
    # After each query, the store waits this long for a tool that computes. With the usual 5 ms, a turn takes 0.5 s.
    sys.setswitchinterval(SWITCH_INTERVAL)
