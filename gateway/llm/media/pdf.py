"""A PDF, with a section for each page."""

import io
from collections.abc import Iterator
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import FileNotDecryptedError, LimitReachedError
from pypdf.generic import NameObject

from gateway.core.child_process import TOO_HARD, Unreadable
from gateway.llm.media.sections import Document, Section, first


def read(data: bytes, enough: int) -> Document:
    blank = []

    def pages() -> Iterator[Section]:
        for number, page in enumerate(PdfReader(io.BytesIO(data)).pages, 1):
            if not (text := "\n".join((page.extract_text(), *dict.fromkeys(_annotations(page)))).strip()):
                blank.append(number)
            yield Section(text, f"page {number}")

    try:
        sections = first(pages(), enough)
    except FileNotDecryptedError:
        raise Unreadable("it is locked with a password") from None
    except (LimitReachedError, MemoryError):
        raise Unreadable(TOO_HARD) from None
    except Exception:  # a damaged file can make the parser raise anything
        raise Unreadable("the PDF is damaged") from None
    if not sections:
        raise Unreadable("the PDF has no text, so it may be a scan")
    caveat = f"I could not read {len(blank)} of its pages, which have no text and may be scans"
    return Document(sections, [caveat] if blank else [])


def _annotations(page: PageObject) -> Iterator[str]:
    """What is on a page but not in its text: a form's values, typed comments and the addresses of links."""
    for reference in page.annotations or ():
        if not isinstance(note := reference.get_object(), dict):
            continue
        if note.get("/Subtype") == "/Widget":
            if value := _value(_inherited(note, "/V")):
                yield f"{_inherited(note, '/TU') or _inherited(note, '/T') or 'Field'}: {value}"
        elif url := _entry(_entry(note, "/A"), "/URI"):
            yield f"Link: <{url}>"
        elif comment := _value(_entry(note, "/Contents")):
            yield f"Comment: {comment}"


def _entry(dictionary: Any, key: str) -> Any:
    """Unlike `get`, indexing follows a reference."""
    return dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None


def _inherited(field: Any, key: str) -> Any:
    """A radio button, or a field that is shown twice, has its name and value in its parent."""
    return _entry(field, key) or _entry(_entry(field, "/Parent"), key)


def _value(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(_value(each.get_object()) for each in value)
    if isinstance(value, NameObject):  # the state of a box or of a group of buttons
        return "not ticked" if value == "/Off" else value[1:]
    return " ".join(value.split()) if isinstance(value, str) else ""
