"""Word, Excel, PowerPoint and OpenDocument files."""

import html
import io
import re
import zipfile

import anydoc

from gateway.core.child_process import TOO_HARD, Unreadable
from gateway.llm.media import workbooks
from gateway.llm.media.reader import DAMAGED, LOCKED, UNKNOWN
from gateway.llm.media.sections import Document, Section, first
from gateway.llm.media.tables import markdown_table

MOST_UNPACKED = 200_000_000
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")  # the stream in which Office keeps a locked file
_TABLE = re.compile(r"^\|.*\|\n\|(?: --- \|)+(?:\n\|.*\|)*", re.MULTILINE)
_BARE_FORMULA = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def read(name: str, data: bytes, enough: int) -> Document:
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if (unpacked := sum(each.file_size for each in archive.infolist()) if archive else 0) > MOST_UNPACKED:
        raise Unreadable(f"it is too large: it unpacks to more than {MOST_UNPACKED // 1_000_000} MB")
    if not (kind := anydoc.format_from_bytes(data)):
        raise Unreadable(LOCKED if _ENCRYPTED in data else DAMAGED if anydoc.format_from_path(name) else UNKNOWN)
    if kind == "xlsx" and not archive:
        return workbooks.xls(data, enough)
    if archive and "xl/workbook.xml" in archive.namelist():
        sheets = (archive.read(name) for name in archive.namelist() if name.startswith("xl/worksheets/"))
        streams = unpacked > workbooks.LARGEST_LOADED
        bare = not streams and any(map(_BARE_FORMULA.search, sheets))
        return workbooks.xlsx(data, enough, streams=streams, has_bare_formulas=bare)
    if kind == "pptx":
        from gateway.llm.media import slides

        return Document(first(slides.sections(data), enough), [])
    text = _markdown(data)
    sections = _sheets(text, archive.read("content.xml")) if kind == "ods" and archive else [Section(text)]
    return Document(first(sections, enough), [])


def _markdown(data: bytes) -> str:
    try:
        text = anydoc.to_markdown_bytes(data, ocr="reject")  # its other mode sends the file to a service
    except anydoc.UnsupportedError:
        raise Unreadable(UNKNOWN) from None
    except anydoc.EncryptedError:
        raise Unreadable(LOCKED) from None
    except anydoc.ResourceLimitError:
        raise Unreadable(TOO_HARD) from None
    return _TABLE.sub(_with_header, text).strip()


def _with_header(table: re.Match[str]) -> str:
    """Few people mark a table's header as one, and the library then gives it an empty one."""
    header, _, *rows = table[0].replace("<br>", " ").split("\n")
    cells = (re.split(r"(?<!\\)\|", line)[1:-1] for line in (header, *rows))
    return markdown_table([cell.replace(r"\|", "|") for cell in row] for row in cells)


def _sheets(text: str, content: bytes) -> list[Section]:
    """The library heads each sheet with its name, unless there is only one."""
    if not text.startswith("## "):
        name = re.search(rb'<table:table [^>]*?table:name="([^"]*)"', content)
        return [Section(text, f"sheet {html.unescape(name[1].decode())}" if name else "")]
    named = (each.partition("\n") for each in re.split(r"(?m)^## ", text)[1:])
    return [Section(body.strip(), f"sheet {name}") for name, _, body in named]
