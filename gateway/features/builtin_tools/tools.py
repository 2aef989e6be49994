"""The built-in tools, as the guard takes them."""

import asyncio
from dataclasses import replace

from gateway.core.tool.signature import Arguments
from gateway.features.builtin_tools import browser, files, image_search, web_search
from gateway.features.builtin_tools.access import workspace_of
from gateway.features.builtin_tools.room_history import READ_CHANNEL
from gateway.features.builtin_tools.shell import folder_of, longest_timeout, shell_execute, shell_sandbox
from gateway.features.builtin_tools.speech import speech_to_text, text_to_speech
from gateway.features.builtin_tools.text_generation import generate_text
from gateway.features.builtin_tools.web_fetch import web_fetch
from gateway.runtime.context import TurnContext

_SEARCHES = (
    web_search.web_search,
    web_search.news_search,
    web_search.research_aggregate,
    web_search.fact_check,
    image_search.giphy_search,
    image_search.image_search,
)


async def _check_path(ctx: TurnContext, arguments: Arguments) -> None:
    await asyncio.to_thread(lambda: workspace_of(ctx.project).resolve(str(arguments["path"])))


async def _check_shell(ctx: TurnContext, arguments: Arguments) -> Arguments:
    """Reviewers see the time-out that will hold."""
    await asyncio.to_thread(folder_of, ctx.project, str(arguments["cwd"] or "."))
    await asyncio.to_thread(shell_sandbox, ctx)
    return arguments | {"timeout": min(int(str(arguments["timeout"])), longest_timeout(ctx))}


async def _check_url(ctx: TurnContext, arguments: Arguments) -> None:
    """Its form alone. Looking its host up would already tell that host's name server something."""
    from gateway.security.egress.client import web_address

    web_address(str(arguments["url"]))


TOOLS = (
    *(replace(search, searches=True) for search in _SEARCHES),
    replace(web_fetch, fetches="url", precheck=_check_url),
    replace(speech_to_text, fetches="audio_url"),
    replace(browser.browser_navigate, fetches="url"),
    browser.browser_click,
    browser.browser_type,
    browser.browser_scrape,
    browser.browser_snapshot,
    browser.browser_screenshot,
    *(replace(each, precheck=_check_path) for each in (files.file_read, files.file_write, files.list_directory)),
    replace(shell_execute, precheck=_check_shell),
    text_to_speech,
    generate_text,
    READ_CHANNEL,
)
