"""Some models write their reasoning into the text. It stays in the history, and out of the chat."""

import re

_NAME = r"(?:think|thinking|thought|reasoning)"
_PIECE = re.compile(
    rf"""(?P<code>```.*?(?:```|\Z)|`[^`\n]*`)  # a tag in code is the subject of the answer
       | <{_NAME}>.*?(?:</{_NAME}>|\Z)
       | (?P<unopened></{_NAME}>)              # the chat template opened it, so all before it was reasoning
    """,
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


def without_reasoning(text: str) -> str:
    kept, start = "", 0
    for piece in _PIECE.finditer(text):
        if not piece["code"]:
            kept, start = "" if piece["unopened"] else kept + text[start : piece.start()], piece.end()
    return (kept + text[start:]).strip()
