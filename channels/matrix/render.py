"""Content as Matrix messages: HTML, and plain text for clients that show none."""

import json
import re
from urllib.parse import quote

from pydantic import BaseModel

from channels.choices import Menu
from channels.content import Card, Content, File, Mention, Reply
from channels.markdown.html import document_html
from channels.markdown.plain import plain
from channels.markdown.split import split
from channels.markdown.tree import Document, Link, Paragraph, Text

# An event holds 65,536 bytes. Encryption adds a third, and an edit and a menu add to that.
LARGEST_PART = 28_000
_LINE_BREAK = re.compile(r"(<pre>.*?</pre>)|\n", re.DOTALL)


class Part(BaseModel):
    text: str = ""
    html: str = ""
    menu: Menu = Menu()
    file: File | None = None
    mentions: tuple[str, ...] = ()
    reply_to: str | None = None
    unfinished: bool = False


def render(content: Content) -> list[Part]:
    if isinstance(content, File):
        return [Part(file=content)]
    menu = Menu.of(content.buttons, content.takes_replies) if isinstance(content, Card) else Menu()
    people = [each for each in content.mentions if not each.role] if isinstance(content, Card) else []
    parts = render_document(_pills(people) + content.document() + menu.document())
    if parts:
        parts[0].mentions = tuple(person.id for person in people)
        parts[-1].menu = menu
    if parts and isinstance(content, Reply):
        parts[0].reply_to = content.asked.message if content.asked else None
        parts[-1].unfinished = content.unfinished
    return parts


def render_document(document: Document) -> list[Part]:
    parts = (Part(text=plain(piece), html=_html(piece)) for piece in split(document, LARGEST_PART, _size))
    return [part for part in parts if part.text.strip()]


def _pills(people: list[Mention]) -> Document:
    links = [Link(f"https://matrix.to/#/{quote(person.id, safe='@:')}", (Text(person.name),)) for person in people]
    return (Paragraph(tuple(node for link in links for node in (Text(" "), link))[1:]),) if links else ()


def _html(document: Document) -> str:
    return _LINE_BREAK.sub(lambda found: found[1] or "<br>", str(document_html(document)))


def _size(document: Document) -> int:
    return len(json.dumps([plain(document), _html(document)]))
