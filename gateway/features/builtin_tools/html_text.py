"""A web page as text. This runs as a child process."""

from functools import partial
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from bs4.element import Tag

from gateway.core.child_process import serve
from gateway.llm.media.markup import as_text


def extract(data: bytes, charset: str) -> bytes:
    """`data` is the page's address, which is kept off the command line, and then the page."""
    address, _, markup = data.partition(b"\n")
    page = BeautifulSoup(markup, "html.parser", from_encoding=charset or None)
    base = _absolute(address.decode(), page.select_one("base[href]")) or address.decode()
    return as_text(page, after_link=partial(_target, base)).encode(errors="replace")


def _target(base: str, link: Tag) -> str:
    target = not str(link.get("href")).startswith("#") and _absolute(base, link)
    return f" <{target}> " if target else ""


def _absolute(base: str, tag: Tag | None) -> str | None:
    try:
        target = urljoin(base, str(tag["href"]).strip()) if tag and tag.has_attr("href") else ""
    except ValueError:
        return None
    return target.replace(" ", "%20") if target.lower().startswith(("http://", "https://")) else None


if __name__ == "__main__":
    serve(extract)
