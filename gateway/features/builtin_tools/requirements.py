"""What each tool needs in order to work. Every command asks, so this imports none of the tools."""

from collections.abc import Mapping, Sequence

from gateway.config.built_ins import Lacks
from gateway.config.builtin_tools import SERVICES
from gateway.config.gateway_file import GatewayFile
from gateway.config.project import Project
from gateway.features.builtin_tools.browser_program import browser_lack

SEARCH_ENGINES = ("serper", "serpapi", "brave", "searxng")
PHOTO_LIBRARIES = ("pexels", "unsplash", "pixabay")
SPEAKERS = ("elevenlabs", "openai")
LISTENERS = ("openai", "deepgram", "whisper")
NO_WORKSPACE = "set `tools.workspace` to the folder that it may use"

_WEB_SEARCHES = ("web_search", "research_aggregate", "fact_check")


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
