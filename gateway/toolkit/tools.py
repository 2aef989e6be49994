"""The toolkit's tools, as the guard takes them."""

from dataclasses import replace

from gateway.toolkit import browsing, files, pictures, research, searching
from gateway.toolkit.listening import speech_to_text
from gateway.toolkit.messaging import post_message
from gateway.toolkit.pages import web_fetch
from gateway.toolkit.shell import shell_execute
from gateway.toolkit.speaking import text_to_speech
from gateway.toolkit.writing import generate_text

_SEARCHES = (
    searching.web_search,
    searching.news_search,
    research.research_aggregate,
    research.fact_check,
    pictures.giphy_search,
    pictures.image_search,
)

TOOLS = (
    *(replace(search, searches=True) for search in _SEARCHES),
    replace(web_fetch, fetches="url"),
    replace(speech_to_text, fetches="audio_url"),
    replace(browsing.browser_navigate, fetches="url"),
    browsing.browser_click,
    browsing.browser_type,
    browsing.browser_scrape,
    browsing.browser_snapshot,
    browsing.browser_screenshot,
    files.file_read,
    files.file_write,
    files.list_directory,
    shell_execute,
    text_to_speech,
    generate_text,
    post_message,
)
