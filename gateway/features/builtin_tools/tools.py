"""The built-in tools, as the guard takes them."""

from dataclasses import replace

from gateway.features.builtin_tools import browser, files, image_search, web_search
from gateway.features.builtin_tools.messaging import post_message
from gateway.features.builtin_tools.shell import shell_execute
from gateway.features.builtin_tools.speech import speech_to_text, text_to_speech
from gateway.features.builtin_tools.text_generation import generate_text
from gateway.features.builtin_tools.web_fetch import web_fetch

_SEARCHES = (
    web_search.web_search,
    web_search.news_search,
    web_search.research_aggregate,
    web_search.fact_check,
    image_search.giphy_search,
    image_search.image_search,
)

TOOLS = (
    *(replace(search, searches=True) for search in _SEARCHES),
    replace(web_fetch, fetches="url"),
    replace(speech_to_text, fetches="audio_url"),
    replace(browser.browser_navigate, fetches="url"),
    browser.browser_click,
    browser.browser_type,
    browser.browser_scrape,
    browser.browser_snapshot,
    browser.browser_screenshot,
    files.file_read,
    files.file_write,
    files.list_directory,
    shell_execute,
    text_to_speech,
    generate_text,
    post_message,
)
