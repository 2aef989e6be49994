"""HTML as lines of text, with Markdown's headings, bullets and tables."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag

from gateway.llm.media.tables import markdown_table

WIDEST_SPAN = 100
_UNSEEN = ("script", "style", "template", "svg", "iframe", "select")
_BLOCKS = (
    *("title", "p", "div", "section", "article", "header", "footer", "nav", "aside", "main", "blockquote", "pre"),
    *("table", "caption", "tr", "td", "th", "ul", "ol", "dt", "dd", "br", "hr", "form", "figure", "figcaption"),
)
_ENDINGS = dict.fromkeys((*_BLOCKS, "li", *(f"h{level}" for level in range(1, 7))), "\n")
_OPENINGS = _ENDINGS | {"li": "\n- "} | {f"h{level}": f"\n{'#' * level} " for level in range(1, 7)}


def as_text(html: str, url: str = "") -> str:
    """A page with a `url` is being browsed, and keeps its menus. Any other is a document, headed by its title."""
    page = BeautifulSoup(html, "lxml")
    if not url:
        for menu in page.find_all(("nav", "noscript")):
            menu["hidden"] = ""
        if page.title:
            page.title.name = "h1"
    return _text(page, _absolute(url, page.select_one("base[href]")) or url)


def _text(top: Tag, base: str) -> str:
    """One pass that leaves the tree alone, since each edit of it takes as long as the tag has siblings."""
    pieces: list[str] = []
    # Each entry is what is still to come, and whether it is preformatted. A plain `str` is a tag's ending.
    pending: list[tuple[object, bool]] = [(top, False)]
    while pending:
        node, verbatim = pending.pop()
        if type(node) is str:
            pieces.append(node)
        elif type(node) is NavigableString:  # comments and declarations are its subclasses
            pieces.append(node.replace(" ", "\0") if verbatim else re.sub(r"\s+", " ", node))
        elif not isinstance(node, Tag) or node.name in _UNSEEN or node.has_attr("hidden"):
            continue
        elif _holds_data(node):
            caption = _text(node.caption, base) if node.caption else ""
            pieces.append(f"\n{caption}\n{markdown_table(_rows(node, base))}\n")
        else:
            pieces.append(_OPENINGS.get(node.name, ""))
            pending.append((_target(base, node) if node.name == "a" else _ENDINGS.get(node.name, ""), False))
            pending.extend((child, verbatim or node.name == "pre") for child in reversed(node.contents))
    lines = (re.sub(" +", " ", line).strip().replace("\0", " ") for line in "".join(pieces).split("\n"))
    return re.sub(r"(?m)^(-|#+)\n", r"\1 ", "\n".join(filter(None, lines)))  # as in <li><p>…


def _holds_data(tag: Tag) -> bool:
    """A table of one cell, or with a table inside and no header, only lays out a page."""
    if tag.name != "table" or not (tag.tr and len(cells := tag.find_all(("td", "th"), limit=2)) == 2):
        return False
    return not tag.table or (cells[0].name == "th" and not tag.table.table)


def _rows(table: Tag, base: str) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each, so that a row makes sense alone."""
    spanning: dict[int, tuple[str, int]] = {}  # by column: the text, and the first row that it no longer covers
    rows = (row for row in table.find_all("tr") if row.find_parent("table") is table and not row.has_attr("hidden"))
    for number, row in enumerate(rows):
        cells = {column: text for column, (text, end) in spanning.items() if number < end}
        column = 0
        for cell in row.find_all(("td", "th"), recursive=False):
            while column in cells:
                column += 1
            cells[column] = _text(cell, base)
            spanning[column] = cells[column], number + _span(cell, "rowspan")
            column += _span(cell, "colspan")
        yield [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _span(cell: Tag, attribute: str) -> int:
    written = str(cell.get(attribute, ""))
    return min(int(written), WIDEST_SPAN) if re.fullmatch("[1-9][0-9]{0,5}", written) else 1


def _target(base: str, link: Tag) -> str:
    target = not str(link.get("href")).startswith("#") and _absolute(base, link)
    return f" <{target}> " if target else ""


def _absolute(base: str, tag: Tag | None) -> str | None:
    try:
        target = urljoin(base, str(tag["href"]).strip()) if tag and tag.has_attr("href") else ""
    except ValueError:
        return None
    return target.replace(" ", "%20") if target.lower().startswith(("http://", "https://")) else None
