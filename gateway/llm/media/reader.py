"""The one reader of documents, for attachments, knowledge, `web_fetch` and `file_read`.

Plain text is only decoded. Anything that needs a parser goes to a child process.
"""

import asyncio
import json
import pickle
from collections.abc import Sequence
from enum import Enum, auto

from gateway.core.child_process import Unreadable, in_child
from gateway.core.decoding import decode_document, unix_lines
from gateway.llm.media.sections import Document, Section, Source, first
from gateway.llm.media.tables import csv_section

PARSERS = "gateway.llm.media.parsers"
UNKNOWN = "I do not know its type. I can read text, PDF, Word, Excel, PowerPoint, OpenDocument, email and images"
DAMAGED = "it is damaged, or was cut short"
LOCKED = "it is locked with a password"
SUFFIXES = (
    *(".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".html", ".htm", ".pdf", ".csv", ".tsv", ".eml"),
    *(".docx", ".doc", ".rtf", ".odt", ".xlsx", ".xlsm", ".xls", ".ods", ".pptx", ".ppt", ".odp"),
)
_OFFICE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")


class Kind(Enum):
    TEXT = auto()
    CSV = auto()
    HTML = auto()
    MAIL = auto()
    PDF = auto()
    OFFICE = auto()


def kind_of(source: Source) -> Kind:
    """By its bytes. Only the kinds of text need a name to tell them apart."""
    opening, name = source.data[:1024].lstrip(b"\xef\xbb\xbf \t\r\n").lower(), source.name.lower()
    if opening.startswith(b"%pdf"):
        return Kind.PDF
    if source.data.startswith(_OFFICE):
        return Kind.OFFICE
    if opening.startswith((b"<!doctype html", b"<html")) or name.endswith((".html", ".htm")) or "html" in source.mime:
        return Kind.HTML
    if name.endswith(".eml") or source.mime == "message/rfc822":
        return Kind.MAIL
    return Kind.CSV if name.endswith((".csv", ".tsv")) else Kind.TEXT


async def read(source: Source, enough: int, seconds: float) -> Document:
    """Its first `enough` characters. Raises `Unreadable`."""
    (result,) = await read_all([source], enough, seconds)
    if isinstance(result, Unreadable):
        raise result
    return result


async def read_all(sources: Sequence[Source], enough: int, seconds: float) -> list[Document | Unreadable]:
    """One child parses them all, since starting it takes longer than most files do."""
    to_parse = [at for at, source in enumerate(sources) if kind_of(source) not in (Kind.TEXT, Kind.CSV)]
    results = dict(zip(to_parse, await _parsed([sources[at] for at in to_parse], enough, seconds), strict=True))
    for at in sorted(set(range(len(sources))) - results.keys()):
        try:
            results[at] = await asyncio.to_thread(plain, sources[at], enough)
        except Unreadable as reason:
            results[at] = reason
    return [results[at] for at in range(len(sources))]


async def _parsed(sources: Sequence[Source], enough: int, seconds: float) -> list[Document | Unreadable]:
    if not sources:
        return []
    try:
        answers = json.loads(await in_child(PARSERS, pickle.dumps(sources), str(enough), seconds=seconds))
    except Unreadable as reason:
        if len(sources) == 1:
            return [reason]
        # One of them has ended the child, and must not cost the others.
        return [result for source in sources for result in await _parsed([source], enough, seconds)]
    return [
        Unreadable(each) if isinstance(each, str) else Document([Section(*part) for part in each[0]], each[1])
        for each in answers
    ]


def plain(source: Source, enough: int) -> Document:
    """Text and CSV."""
    text, doubt = decode_document(source.data, source.charset)
    if text.count("\0") + text.count("\ufffd") > len(text) / 20:
        raise Unreadable(UNKNOWN)
    if not (text.strip() or source.url):
        raise Unreadable("it is empty")
    text = unix_lines(text[: 2 * enough])  # a table may shrink as it is tidied
    section = csv_section(text) if kind_of(source) is Kind.CSV else Section(text)
    return Document(first([section], enough), [doubt] if doubt else [])
