"""RSS, Atom and JSON Feed. This runs as a child process, since a crafted feed can take any time and memory."""

import codecs
import io
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any
from xml.sax import SAXException

import feedparser
from bs4 import BeautifulSoup

from gateway.core.child_process import Unreadable, serve
from gateway.features.proactive.posting.entries import Entry

MOST_ITEMS = 5000
LONGEST_TITLE = 300
LONGEST_LINK = 2000
LONGEST_BODY = 2000
NO_FEED = "it is not RSS, Atom or JSON Feed. Check that the address is the feed's, and not a web page's"


def parse(data: bytes, charset: str = "") -> list[Entry]:
    """Newest first, where the feed gives dates."""
    is_json = data.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))
    entries = _json_feed(data) if is_json else _xml_feed(data, charset)
    if len(entries) > MOST_ITEMS:
        raise Unreadable(f"it has more than {MOST_ITEMS:,} items")
    return [entry for entry in entries if entry.title or entry.body]


def _xml_feed(data: bytes, charset: str) -> list[Entry]:
    headers = {"content-type": f"application/xml; charset={charset}" if charset else "application/xml"}
    # As a stream, or feedparser would take the bytes for a file's name.
    feed = feedparser.parse(io.BytesIO(data), response_headers=headers, sanitize_html=False)
    if not feed.get("version"):
        raise Unreadable(NO_FEED)
    if isinstance(feed.get("bozo_exception"), SAXException) and not _is_closed(data):
        raise Unreadable("its XML is cut off")
    return list(map(_xml_entry, sorted(feed.entries, key=_xml_date, reverse=True)))


def _xml_date(item: Mapping[str, Any]) -> tuple[int, ...]:
    """Atom requires only `updated`, and feedparser gives RSS 1.0's date that name too."""
    return tuple(item.get("published_parsed") or ("updated_parsed" in item and item["updated_parsed"]) or ())


def _is_closed(data: bytes) -> bool:
    """Sloppy XML is common, and is read. Half a feed is not: the other half would pass for news next time."""
    return any(end in data.lower() for end in (b"</rss", b"</feed", b"</rdf:rdf"))


def _xml_entry(item: Mapping[str, Any]) -> Entry:
    def text(detail: Mapping[str, str] | None) -> str:
        return "" if not detail else _plain(detail["value"]) if "html" in detail["type"] else detail["value"]

    body = item.get("summary_detail") or next(iter(item.get("content") or ()), None)
    # feedparser takes an id for a missing link, even one such as a UUID.
    link = "" if item.get("guidislink") and "://" not in item.get("link", "") else item.get("link", "")
    return _entry(item.get("id", ""), text(item.get("title_detail")), link, text(body))


def _json_feed(data: bytes) -> list[Entry]:
    try:
        feed = json.loads(data)
    except (ValueError, RecursionError):
        raise Unreadable("its JSON is malformed") from None
    if not (isinstance(feed, dict) and isinstance(feed.get("items"), list)):
        raise Unreadable(NO_FEED)
    items = (item for item in feed["items"] if isinstance(item, dict))
    return list(map(_json_entry, sorted(items, key=_json_date, reverse=True)))


def _json_date(item: Mapping[str, object]) -> float:
    try:
        return datetime.fromisoformat(str(item.get("date_published") or item.get("date_modified"))).timestamp()
    except (ValueError, OverflowError):
        return 0


def _json_entry(item: Mapping[str, object]) -> Entry:
    def text(key: str) -> str:
        return str(value) if isinstance(value := item.get(key), str | int) else ""

    body = text("summary") or text("content_text") or _plain(text("content_html"))
    return _entry(text("id"), text("title"), text("url") or text("external_url"), body)


def _entry(id: str, title: str, link: str, body: str) -> Entry:
    title, body, link = " ".join(title.split()), " ".join(body.split()), link.strip()
    return Entry(id.strip(), title[:LONGEST_TITLE], link if len(link) <= LONGEST_LINK else "", body[:LONGEST_BODY])


def _plain(markup: str) -> str:
    page = BeautifulSoup(f"<div>{markup}</div>", "html.parser")
    for block in page.find_all(("p", "br", "li", "div", "td", "h1", "h2", "h3")):
        block.insert_before(" ")
        block.insert_after(" ")
    return page.get_text()


if __name__ == "__main__":
    serve(lambda data, charset: json.dumps(parse(data, charset)).encode())
