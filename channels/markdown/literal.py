"""Markdown source that shows somebody's text as it is."""

import re

_PUNCTUATION = re.compile(r"[\\`*_~\[\]<>&|#]|^[-+=]|(?<=\d)[.)](?=\s|$)|!$|(?<=:)/", re.MULTILINE)
_EDGE_SPACE = re.compile(r"^[^\S\n]|[^\S\n]$|\r", re.MULTILINE)


def escape(text: str) -> str:
    """No character of `text` is read as markup. An address in it may still become a link: `code` prevents that."""
    escaped = _PUNCTUATION.sub(r"\\\g<0>", text)
    return _EDGE_SPACE.sub(lambda space: f"&#{ord(space[0])};", escaped)


def code(text: str) -> str:
    """Inline code, which is one line: line breaks become spaces."""
    line = " ".join(text.splitlines())
    if not line.strip():
        return f"`{line or ' '}`"
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    padding = " " if line[0] in "` " or line[-1] in "` " else ""
    return f"{ticks}{padding}{line}{padding}{ticks}"
