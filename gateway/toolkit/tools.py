"""The toolkit as the catalogue lists it: each tool, what it needs to work, and how the guard takes it."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from gateway.config.built_ins import BuiltIn
from gateway.config.gateway_file import GatewayFile
from gateway.config.project import Project
from gateway.toolkit import browsing, files, pictures, research, searching
from gateway.toolkit.bounds import NO_WORKSPACE
from gateway.toolkit.browser_program import browser_lack
from gateway.toolkit.listening import LISTENERS, speech_to_text
from gateway.toolkit.messaging import post_message
from gateway.toolkit.pages import web_fetch
from gateway.toolkit.shell import shell_execute
from gateway.toolkit.speaking import SPEAKERS, text_to_speech
from gateway.toolkit.vendors import how_to_set_up, set_up
from gateway.toolkit.writing import generate_text

WEB_SEARCHES = (searching.web_search, research.research_aggregate, research.fact_check)


def _one_of(*names: str) -> Callable[[GatewayFile, Mapping[str, str]], str | None]:
    def lacks(settings: GatewayFile, variables: Mapping[str, str]) -> str | None:
        return None if any(settings.tools.vendors.access(name, variables) for name in names) else how_to_set_up(names)

    return lacks


def _workspace(settings: GatewayFile, variables: Mapping[str, str]) -> str | None:
    return None if settings.tools.workspace else NO_WORKSPACE


def _browser(settings: GatewayFile, variables: Mapping[str, str]) -> str | None:
    return browser_lack(settings.tools)


BUILT_INS = (
    *(BuiltIn(replace(search, searches=True)) for search in WEB_SEARCHES),
    BuiltIn(replace(searching.news_search, searches=True), lacks=_one_of("newsapi")),
    BuiltIn(replace(pictures.giphy_search, searches=True), lacks=_one_of("giphy")),
    BuiltIn(replace(pictures.image_search, searches=True), lacks=_one_of(*pictures.LIBRARIES)),
    BuiltIn(text_to_speech, lacks=_one_of(*SPEAKERS)),
    BuiltIn(replace(speech_to_text, fetches="audio_url"), lacks=_one_of(*LISTENERS)),
    BuiltIn(replace(web_fetch, fetches="url")),
    BuiltIn(replace(browsing.browser_navigate, fetches="url"), lacks=_browser),
    BuiltIn(browsing.browser_click, lacks=_browser),
    BuiltIn(browsing.browser_type, lacks=_browser),
    BuiltIn(browsing.browser_scrape, lacks=_browser),
    BuiltIn(browsing.browser_snapshot, lacks=_browser),
    BuiltIn(browsing.browser_screenshot, lacks=_browser),
    BuiltIn(shell_execute, lacks=_workspace),
    BuiltIn(files.file_read, lacks=_workspace),
    BuiltIn(files.file_write, lacks=_workspace),
    BuiltIn(files.list_directory, lacks=_workspace),
    BuiltIn(generate_text),
    BuiltIn(post_message),
)


def caveat(project: Project, name: str) -> str | None:
    """What to know about a tool that is available."""
    is_search = name in project.code.built_ins and any(name == search.name for search in WEB_SEARCHES)
    if is_search and not set_up(project, searching.PROVIDERS):
        return f"uses DuckDuckGo, which often refuses bots. For more, {how_to_set_up(searching.PROVIDERS)}"
    return None
