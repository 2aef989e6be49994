"""Gives each file to the parser for its kind. This runs as a child process, which imports only those that it needs."""

import email
import email.policy
import json
import pickle
from codecs import BOM_UTF8
from email.message import EmailMessage

from gateway.core.child_process import TOO_HARD, Unreadable, serve
from gateway.llm.media.reader import DAMAGED, Kind, kind_of, plain
from gateway.llm.media.sections import Document, Section, Source, first

MAIL_HEADERS = ("Subject", "From", "To", "Cc", "Date")


def parse(source: Source, enough: int) -> Document:
    try:
        document = _parse(source, enough)
    except Unreadable:
        raise
    except (MemoryError, RecursionError):
        raise Unreadable(TOO_HARD) from None
    except Exception:  # a damaged file can make a parser raise anything
        raise Unreadable(DAMAGED) from None
    if not (document.sections or source.url):
        raise Unreadable("it has no text")
    return document


def _parse(source: Source, enough: int) -> Document:
    match kind_of(source):
        case Kind.PDF:
            from gateway.llm.media import pdf

            return pdf.read(source.data, enough)
        case Kind.OFFICE:
            from gateway.llm.media import office

            return office.read(source.name, source.data, enough)
        case Kind.HTML:
            return _page(source, enough)
        case Kind.MAIL:
            return _mail(
                email.message_from_bytes(source.data.removeprefix(BOM_UTF8), policy=email.policy.default), enough
            )
    return plain(source, enough)


def _page(source: Source, enough: int) -> Document:
    from bs4.dammit import EncodingDetector

    from gateway.llm.media.markup import as_text

    charset = source.charset or EncodingDetector.find_declared_encoding(source.data, is_html=True) or ""
    decoded = plain(source._replace(name="", charset=charset), len(source.data))
    return Document(first([Section(as_text(decoded.text, source.url))], enough), decoded.caveats)


def _mail(message: EmailMessage, enough: int) -> Document:
    """Its attachments are read too."""
    lines, caveats = [f"{name}: {message[name]}" for name in MAIL_HEADERS if message[name]], []
    sections: list[Section] = []
    for part in (body := message.get_body(("html", "plain")), *message.iter_attachments()):
        if not isinstance(part, EmailMessage):
            continue
        name, mime = part.get_filename() or "", part.get_content_type()
        try:
            if mime == "message/rfc822":
                inner = _mail(part.get_content(), enough)
            else:
                data = part.get_payload(decode=True)
                source = Source(name, data if isinstance(data, bytes) else b"", "", mime, part.get_content_charset(""))
                inner = parse(source, enough)
        except Unreadable as reason:
            if part is not body:
                caveats.append(f"I could not read one of its attachments, since {str(reason).partition('. ')[0]}")
            continue
        caveats += inner.caveats
        if part is body:
            lines += ["", inner.text]
        else:
            where = f"attachment {' '.join(name.split())}".strip()
            sections += (each._replace(place=f"{where}, {each.place}".rstrip(", ")) for each in inner.sections)
    return Document(first([Section("\n".join(lines)), *sections], enough), list(dict.fromkeys(caveats)))


def _answer(request: bytes, enough: str) -> bytes:
    """For each source, its document, or the reason why there is none."""
    answers: list[Document | str] = []
    for source in pickle.loads(request):
        try:
            answers.append(parse(source, int(enough)))
        except Unreadable as reason:
            answers.append(str(reason))
    return json.dumps(answers, ensure_ascii=False).encode(errors="replace")


if __name__ == "__main__":
    serve(_answer)
