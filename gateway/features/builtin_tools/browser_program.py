"""Finds a Chromium without starting Playwright."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from gateway.config.builtin_tools import BuiltInToolKeys

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_program(keys: BuiltInToolKeys) -> Path | str | None:
    """None leaves it to Playwright, which then starts the one that it has downloaded."""
    return keys.browser or next(filter(None, map(shutil.which, PROGRAMS)), None)


def browser_lack(keys: BuiltInToolKeys) -> str | None:
    if not (playwright := find_spec("playwright")):
        return "run `pip install 'seedgate[browser]'`"
    downloads = _downloads(Path(playwright.origin or "").parent)
    if find_program(keys) or any(next(folder.glob("chromium*"), None) for folder in downloads):
        return None
    return "there is no Chromium. Run `playwright install chromium`, or set `tools.browser` to its path"


def _downloads(package: Path) -> list[Path]:
    if chosen := os.environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return [package / "driver/package/.local-browsers" if chosen == "0" else Path(chosen)]
    caches = (os.environ.get("XDG_CACHE_HOME") or "~/.cache", "~/Library/Caches")
    return [Path(os.path.expanduser(cache), "ms-playwright") for cache in caches]  # noqa: PTH111 (Path's own can raise)
