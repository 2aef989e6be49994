"""The checks on a message's entities, and the entities that Telegram finds by itself."""

import re

from ..records import Json
from .errors import bad

Parsed = tuple[str, list[Json]]

_DETECTED = {"mention", "hashtag", "cashtag", "bot_command", "url", "email", "phone_number"}
_TYPES = {*_DETECTED, "bold", "italic", "strikethrough", "code", "pre", "blockquote", "text_link", "text_mention"}
_AUTO = re.compile(
    r"(?P<url>https?://\S+)|(?<![\w/])(?P<bot_command>/\w{1,64}(?:@\w+)?)(?![\w/])"
    r"|(?<![\w@])(?P<mention>@\w{3,32})",
    re.A,
)


def units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def covered(text: str, entity: Json) -> str:
    start = entity["offset"] * 2
    return text.encode("utf-16-le")[start : start + entity["length"] * 2].decode("utf-16-le")


def _explicit(text: str, entities: list[Json]) -> Parsed:
    if len(entities) > 100:
        raise bad("too many entities")  # Telegram drops the rest without a word, which would go unnoticed in a test
    encoded, size = text.encode("utf-16-le"), units(text)
    for entity in entities:
        if entity.get("type") not in _TYPES:
            raise bad("can't parse MessageEntity: Unsupported type specified")
        start, end = entity["offset"], entity["offset"] + entity["length"]
        if start < 0 or end < start:
            raise bad("receive an entity with incorrect offset or length")
        if end > size:
            raise bad(f"entity beginning at UTF-16 offset {start} ends after the end of the text at {end}")
        if any(edge < size and 0xDC <= encoded[edge * 2 + 1] <= 0xDF for edge in (start, end)):
            raise bad(f"entity beginning at UTF-16 offset {start} ends in a middle of a UTF-16 symbol")
        if entity["type"] == "text_link" and not re.match(r"\w+://\S+$|[\w.-]+\.\w+", entity["url"]):
            raise bad(f"entity URL '{entity['url']}' is invalid: Wrong HTTP URL")
    return text, [entity for entity in entities if entity["type"] not in _DETECTED]


def detect(text: str, entities: list[Json]) -> list[Json]:
    """Add the entities that Telegram finds by itself, outside code."""
    code = [(e["offset"], e["offset"] + e["length"]) for e in entities if e["type"] in ("code", "pre")]
    found = list(entities)
    for match in _AUTO.finditer(text):
        offset = units(text[: match.start()])
        if not any(start <= offset < end for start, end in code):
            found.append({"type": match.lastgroup, "offset": offset, "length": units(match[0])})
    return sorted(found, key=lambda e: (e["offset"], -e["length"]))


def parse(source: str, explicit: list[Json] | None) -> Parsed:
    """The trimmed text and its entities."""
    try:
        source.encode()
    except UnicodeEncodeError:
        raise bad("text must be encoded in UTF-8") from None
    text, entities = _explicit(source, explicit or [])
    lead, text = units(text) - units(text.lstrip()), text.strip()
    size, kept = units(text), []
    for entity in entities:
        start = max(entity["offset"] - lead, 0)
        end = min(entity["offset"] + entity["length"] - lead, size)
        if end > start:
            kept.append({**entity, "offset": start, "length": end - start})
    return text, detect(text, kept)
