"""What a file's bytes are: its text, or its media type."""

import filetype

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Given every encoding that it knows, the library takes short files for rare ones.
_LEGACY = (
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1256", "koi8-r", "mac-roman"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


def encoding_of(data: bytes, *, legacy: bool) -> str:
    """Unicode is recognised exactly. A `legacy` encoding is a guess, which is good for documents but not settings."""
    import chardet  # a command that reads no such file starts sooner without it

    among = _UNICODE + _LEGACY if legacy else _UNICODE
    found = chardet.detect(data, include_encodings=among, max_bytes=len(data) + 1, no_match_encoding=None)
    return found["encoding"] or "utf-8"


def decode(data: bytes, *, legacy: bool = False, errors: str = "strict") -> str:
    """The text, without its BOM. Raises UnicodeDecodeError."""
    return data.decode(encoding_of(data, legacy=legacy), errors)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def media_type(data: bytes) -> str:
    """Such as `image/png`, by the first bytes. It is empty for text and for an unknown type."""
    return str(filetype.guess_mime(data[:8192].lstrip()) or "").replace("/x-", "/")
