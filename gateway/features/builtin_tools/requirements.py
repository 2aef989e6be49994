"""What each tool needs in order to work. Every command asks, so this imports none of the tools."""

import os
import shutil
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path

from gateway.config.built_ins import Lacks
from gateway.config.builtin_tools import SERVICES, BuiltInToolKeys
from gateway.config.gateway_file import GatewayFile
from gateway.config.project import Project

SEARCH_ENGINES = ("serper", "serpapi", "brave", "searxng")
PHOTO_LIBRARIES = ("pexels", "unsplash", "pixabay")
SPEAKERS = ("elevenlabs", "openai")
LISTENERS = ("openai", "deepgram", "whisper")
NO_WORKSPACE = "set `tools.workspace` to the folder that it may use"

_WEB_SEARCHES = ("web_search", "research_aggregate", "fact_check")
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def one_of(*vendors: str) -> Lacks:
    def lacks(settings: GatewayFile, variables: Mapping[str, str]) -> str | None:
        is_set_up = any(settings.tools.vendors.access(name, variables) for name in vendors)
        return None if is_set_up else _how_to_set_up(vendors)

    return lacks


def workspace(settings: GatewayFile, variables: Mapping[str, str]) -> str | None:
    return None if settings.tools.workspace else NO_WORKSPACE


def browser(settings: GatewayFile, variables: Mapping[str, str]) -> str | None:
    return browser_lack(settings.tools)


def caveat(project: Project, name: str) -> str | None:
    """What to know about a tool that is available."""
    is_search = name in _WEB_SEARCHES and name in project.code.built_ins
    if is_search and (advice := one_of(*SEARCH_ENGINES)(project.settings, project.variables)):
        return f"uses DuckDuckGo, which often refuses bots. For more, {advice}"
    return None


def _how_to_set_up(vendors: Sequence[str]) -> str:
    services = [SERVICES[name] for name in vendors]
    variables = (service.key or f"{service.url_from[0]} (an http:// or https:// address)" for service in services)
    return f"set {' or '.join(variables)}"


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
