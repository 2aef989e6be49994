"""Content as Telegram messages: text with explicit entities, so that nothing in it is ever parsed as markup."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from channels.content import Button, Card, Content, File, Mention
from channels.markdown import tree
from channels.markdown.plain import DIVIDER, inline_text, item_marker, table_text, utf16_length
from channels.markdown.split import split

LONGEST_TEXT = 4096
MOST_ENTITIES = 100

# Telegram finds @names, /commands and addresses by itself. This invisible character breaks them up.
_JOINER = "\u2060"
_ADDRESS_OR_PING = re.compile(
    r"(https?://[\w.-]+\.[a-z]{2,}/[\w/@.~%?=&#+-]*)|(?<!\w)@(?=\w|$)|(?<![\w/])/(?=\w++(?!/)|$)", re.ASCII
)
_LIVE_OUTSIDE_CODE = re.compile(r"@(?=\w)|(?<![\w/])/(?=\w)|(?<=[\w-])\.(?=\w\w)|:(?=//)")
# Telegram refuses a whole message over one link to an e-mail address or to a host with no dot.
_LINKABLE = re.compile(r"https?://[^/?#]+\.[^/?#]|tg://", re.IGNORECASE)
_SURROGATE = re.compile("[\ud800-\udfff]")
_STYLES = {"bold": "bold", "italic": "italic", "strike": "strikethrough"}


class Entity(NamedTuple):
    """A styled range of a message. `offset` and `length` count UTF-16 units."""

    type: str
    offset: int
    length: int
    url: str | None = None
    language: str | None = None


class Part(BaseModel):
    """A text or a file. `plain` goes out if Telegram refuses the entities."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    text: str = ""
    entities: tuple[Entity, ...] = ()
    plain: str = ""
    buttons: tuple[Button, ...] = ()
    reply_to: str | None = None
    file: File | None = None


def render(content: Content) -> list[Part]:
    if isinstance(content, File):
        empty = tree.Paragraph((tree.Code(content.name), tree.Text(" is an empty file.")))
        return [Part(file=content)] if content.data else render_document((empty,))
    mentions = content.mentions if isinstance(content, Card) else ()
    parts = render_document(_mentioning(mentions) + content.document())
    if isinstance(content, Card):
        parts[-1] = parts[-1].model_copy(update={"buttons": content.buttons})
    elif content.asked:
        parts[0] = parts[0].model_copy(update={"reply_to": content.asked.message})
    return parts


def _mentioning(mentions: tuple[Mention, ...]) -> tree.Document:
    """A link to a user notifies them, whether or not they have a username."""
    links = [tree.Link(f"tg://user?id={each.id}", (tree.Text(each.name),)) for each in mentions if not each.role]
    return (tree.Paragraph(tuple(node for link in links for node in (tree.Text(", "), link))[1:]),) if links else ()


def render_document(document: tree.Document) -> list[Part]:
    """At least one part, and none that is blank."""
    parts = (_Writer(piece).part() for piece in split(document, LONGEST_TEXT, lambda piece: _Writer(piece).size()))
    return [part for part in parts if part.text.strip()] or [Part(text="…", plain="…")]


class _Writer:
    """The renderer of a document.

    Writes a document twice over: with entities, and as plain text that is just as inert.
    """

    def __init__(self, document: tree.Document) -> None:
        self._text: list[str] = []
        self._plain: list[str] = []
        self._entities: list[Entity] = []
        self._offset = 0
        self._blocks(document, "\n\n", indent="", quoted=False)

    def size(self) -> int:
        """The share that it takes of whichever limit is nearest, in characters."""
        entities = ceil(len(self._entities) * LONGEST_TEXT / MOST_ENTITIES)
        return max(self._offset, utf16_length("".join(self._plain)), entities)

    def part(self) -> Part:
        text, plain = (_SURROGATE.sub("\ufffd", "".join(pieces)) for pieces in (self._text, self._plain))
        entities = sorted(self._entities, key=lambda entity: (entity.offset, -entity.length))
        return Part(text=text, entities=tuple(entities), plain=plain)

    def _write(self, text: str, plain: str | None = None) -> None:
        self._text.append(text)
        self._plain.append(text if plain is None else plain)
        self._offset += utf16_length(text)

    def _mark(self, kind: str, start: int, url: str | None = None, language: str | None = None) -> None:
        if self._offset > start:
            self._entities.append(Entity(kind, start, self._offset - start, url, language))

    @contextmanager
    def _entity(self, kind: str, url: str | None = None) -> Iterator[None]:
        start = self._offset
        yield
        self._mark(kind, start, url)

    def _code(self, kind: str, text: str, language: str | None = None) -> None:
        start = self._offset
        self._write(text, _LIVE_OUTSIDE_CODE.sub(rf"\g<0>{_JOINER}", text))
        self._mark(kind, start, language=language)

    def _blocks(self, blocks: tree.Document, gap: str, indent: str, quoted: bool) -> None:
        for index, block in enumerate(blocks):
            if index:
                self._write(gap if isinstance(block, tree.CodeBlock | tree.Table) else gap + indent)
            self._block(block, indent, quoted)

    def _block(self, block: tree.Block, indent: str, quoted: bool) -> None:
        match block:
            case tree.Paragraph():
                self._inlines(block.children)
            case tree.Heading():
                self._inlines((tree.Styled("bold", block.children),))
            case tree.CodeBlock():
                self._code("pre", block.text, block.language or None)
            case tree.Table():
                self._code("pre", table_text(block))
            case tree.Quote() if quoted:  # Telegram's quotes do not nest
                self._blocks(block.blocks, "\n\n", indent, quoted)
            case tree.Quote():
                with self._entity("blockquote"):
                    self._blocks(block.blocks, "\n\n", indent, quoted=True)
            case tree.List():
                for index, item in enumerate(block.items):
                    self._write((f"\n{indent}" if index else "") + item_marker(block, index))
                    self._blocks(item, "\n", indent + "    ", quoted)
            case tree.Divider():
                self._write(DIVIDER)

    def _inlines(self, inlines: tuple[tree.Inline, ...]) -> None:
        for node in inlines:
            match node:
                case tree.Text():
                    self._write(_quiet(node.text))
                case tree.Code():
                    self._code("code", node.text)
                case tree.Styled():
                    with self._entity(_STYLES[node.style]):
                        self._inlines(node.children)
                case tree.Link():
                    self._link(node)

    def _link(self, link: tree.Link) -> None:
        address = link.url.removeprefix("mailto:")
        suffix = "" if inline_text(link.children) in (link.url, address) else _quiet(f" ({address})")
        if _LINKABLE.match(link.url):
            with self._entity("text_link", link.url):
                self._inlines(link.children)
            self._write("", suffix)
        else:
            self._inlines(link.children)
            self._write(suffix)


def _quiet(text: str) -> str:
    if "@" not in text and "/" not in text:
        return text
    return _ADDRESS_OR_PING.sub(lambda found: found[1] or found[0] + _JOINER, text)
