"""What the gateway tells a model beside the conversation, such as the time or a memory.

A note is shown inside the newest user message, which records that. Later prompts show it in the same place, so that
each begins with the one before it and providers can cache it. It stays in sight only while a source goes on giving it,
so what has been forgotten, or was meant for someone else, drops out by itself.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

from gateway.agent.loop.turn import Item, Message, Shown
from gateway.core.people import Actor

TAG = "gateway-notes"
EXPLANATION = f"A <{TAG}> block that opens a user message is from your gateway. Nobody else writes or sees it."

_BRACKET = "[<＜﹤‹〈〈⟨˂ᐸ]"
_LIKE_THE_TAG = re.compile(_BRACKET + "(?=" + "".join(rf"[\W_]{{0,8}}{letter}" for letter in "gatewaynote") + ")", re.I)
_OPENS_WITH_A_TAG = re.compile(rf"\W*?{_BRACKET}")


@dataclass(frozen=True)
class Note:
    """Something that the gateway tells the model. `speakers` is those whose words it holds.

    A message stores only its `key`, by default a digest of the text, so the text has no copy that could outlive it.
    The exception is a `status`, whose text changes under one key: each message keeps the text that it showed.

    One that is `shown` "if needed" joins the newest message unless it is in sight, one "as before" only stays where it
    is, and one "first" opens the conversation. Neighbours share their `heading`.
    """

    text: str
    untrusted: bool = False
    speakers: frozenset[Actor] = frozenset()
    key: str = ""
    heading: str = ""
    status: bool = False
    shown: Literal["if needed", "as before", "first"] = "if needed"

    @cached_property
    def id(self) -> str:
        return self.key or hashlib.sha256(self.text.encode()).hexdigest()[:12]


def not_in_sight(notes: Iterable[Note], earlier: Iterable[Item]) -> Iterator[Shown]:
    """What the newest message has to show, after the `earlier` ones."""
    latest = {shown.key: shown.text for item in earlier for shown in item.notes}
    for note in notes:
        kept = note.text if note.status else ""
        if note.shown == "if needed" and latest.get(note.id) != kept:
            latest[note.id] = kept
            yield Shown(note.id, len(note.text.encode()), kept)


def annotated(message: Message, shown: Iterable[Shown], given: Mapping[str, Note]) -> Message:
    """A message with those of its notes that are still `given`, and with nothing else that could pass for notes."""
    if message["role"] not in ("user", "tool") or not (content := message.get("content")):
        return message
    kept = [(given[each.key].heading, each.text or given[each.key].text) for each in shown if each.key in given]
    notes = block(kept) if kept else ""
    if isinstance(content, list):
        parts = [part | {"text": _disarmed(part["text"])} if "text" in part else part for part in content]
        return message | {"content": [{"type": "text", "text": notes}, *parts] if notes else parts}
    if not notes and message["role"] == "user" and _OPENS_WITH_A_TAG.match(content):
        notes = f"<{TAG}></{TAG}>\n"  # no pattern knows every letter that looks like ours, so the place is taken
    return message | {"content": notes + _disarmed(content)}


def block(notes: Iterable[tuple[str, str]]) -> str:
    """From headings and texts."""
    text = joined(notes)
    return text and f"<{TAG}>\n{_disarmed(text)}\n</{TAG}>\n"


def joined(notes: Iterable[tuple[str, str]]) -> str:
    groups = groupby(notes, key=lambda pair: pair[0])
    return "\n\n".join("\n".join(filter(None, (heading, *(text for _, text in pairs)))) for heading, pairs in groups)


def _disarmed(text: str) -> str:
    return _LIKE_THE_TAG.sub("&lt;", text)
