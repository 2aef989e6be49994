"""Text that cannot hide anything from its reader, on a card, in the console or at a terminal."""

import regex

_INVISIBLE = regex.compile(
    r"(?![ \n\t]|(?<=\p{Extended_Pictographic})\uFE0F)[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]"
)


def visible(text: str) -> str:
    """Characters that would hide, join or reorder others are spelt out."""
    return _INVISIBLE.sub(lambda match: f"⟨U+{ord(match[0]):04X}⟩", text)


def ellipsized(text: str, most: int) -> str:
    """At most that many characters, of which the last is an ellipsis if any were cut."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
