"""A web page as text. This runs as a child process."""

import re
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag

from gateway.basics.child import serve

UNSEEN = ("script", "style", "template", "svg", "iframe", "select")
BLOCKS = (
    *("title", "p", "div", "section", "article", "header", "footer", "nav", "aside", "main", "blockquote", "pre"),
    *("table", "tr", "ul", "ol", "dt", "dd", "br", "hr", "form", "figure", "figcaption"),
)
OPENINGS = {"li": "\n- ", **{f"h{level}": f"\n{'#' * level} " for level in range(1, 7)}}


def extract(data: bytes, charset: str) -> bytes:
    """`data` is the page's address, which is kept off the command line, and then the page."""
    address, _, markup = data.partition(b"\n")
    page = BeautifulSoup(markup, "html.parser", from_encoding=charset or None)
    base = _absolute(address.decode(), page.select_one("base[href]")) or address.decode()
    pieces: list[str] = []
    # Each entry is what is still to come, and whether it is preformatted. A plain `str` is a tag's ending.
    pending: list[tuple[object, bool]] = [(page, False)]
    while pending:
        node, verbatim = pending.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:  # comments and declarations are its subclasses
            pieces.append(node.replace(" ", "\0") if verbatim else re.sub(r"\s+", " ", node))
        elif isinstance(node, Tag) and node.name not in UNSEEN and not node.has_attr("hidden"):
            pieces.append(OPENINGS.get(node.name, "\n" if node.name in BLOCKS else ""))
            pending.append((_ending(node, base), False))
            pending.extend((child, verbatim or node.name == "pre") for child in reversed(node.contents))
    lines = (re.sub(" +", " ", line).strip().replace("\0", " ") for line in "".join(pieces).split("\n"))
    return "\n".join(filter(None, lines)).encode(errors="replace")


def _ending(tag: Tag, base: str) -> str:
    if tag.name == "a" and not str(tag.get("href")).startswith("#") and (target := _absolute(base, tag)):
        return f" <{target}> "
    if tag.name in ("td", "th"):
        return " | "
    return "\n" if tag.name in BLOCKS or tag.name in OPENINGS else ""


def _absolute(base: str, tag: Tag | None) -> str | None:
    try:
        target = urljoin(base, str(tag["href"]).strip()) if tag and tag.has_attr("href") else ""
    except ValueError:
        return None
    return target.replace(" ", "%20") if target.lower().startswith(("http://", "https://")) else None


if __name__ == "__main__":
    serve(extract)
