"""What a file's bytes are: its text, or its media type."""

import contextlib
import json

import filetype

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Given every encoding that it knows, the library takes short files for rare ones.
_LEGACY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("koi8-r", "cp866", "mac-roman"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)
SURE = 0.3  # the library's confidence, which a few sentences reach and a few words do not


def _detect(data: bytes) -> tuple[str, bool]:
    """The likeliest encoding, and whether that is only a guess."""
    import chardet  # its language models take 28 MB, which a gateway that reads no document is spared

    found = chardet.detect(data, include_encodings=_UNICODE + _LEGACY, max_bytes=len(data) + 1, no_match_encoding=None)
    name = found["encoding"] or "utf-8"
    return name, not (data.isascii() or name.lower().startswith("utf") or found["confidence"] >= SURE)


def encoding_of(data: bytes) -> str:
    """Unicode is recognised exactly. A legacy encoding is a guess, which is good for documents but not settings."""
    return _detect(data)[0]


def decode(data: bytes, *, errors: str = "strict") -> str:
    """Unicode text, without its BOM. Raises UnicodeDecodeError."""
    return data.decode(json.detect_encoding(data), errors)  # by the BOM, or else the first character's zero bytes


def decode_document(data: bytes, charset: str | None = None) -> tuple[str, str]:
    """The text, in the `charset` that came with it or else the likeliest, and any doubt to tell its sender of."""
    if charset:
        with contextlib.suppress(LookupError, ValueError):
            return data.decode(charset, "replace").removeprefix("\ufeff"), ""
    name, is_guess = _detect(data)
    text = data.decode(name, "replace")
    if is_guess:
        return text, f"it is not valid UTF-8, and I guessed that it is {name}. If letters look wrong, save it as UTF-8"
    return text, "some of its characters are damaged" if "\ufffd" in text else ""


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def media_type(data: bytes) -> str:
    """Such as `image/png`, by the first bytes. It is empty for text and for an unknown type."""
    return str(filetype.guess_mime(data[:8192].lstrip()) or "").replace("/x-", "/")
