"""What the model is sent, and how it is made to fit the context window."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pydantic_core import to_json

from gateway.agent.loop.turn import Item, Message
from gateway.core.people import Actor
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import shorten

BYTES_PER_TOKEN = 3  # on the safe side for prose, and far quicker than a tokenizer
TOKENS_PER_IMAGE = 1500
SHORTEST_CUT = 200


@dataclass(frozen=True)
class Note:
    """A part of the system prompt that changes between turns. `speakers` is those whose words it holds."""

    text: str
    untrusted: bool = False
    speakers: frozenset[Actor] = frozenset()


@dataclass(frozen=True)
class Prompt:
    """What a model is sent.

    `system` is the same in every turn, so that providers can cache it. `notes` follow it.

    One that must stay `whole` is refused by a model that it does not fit. Any other is cut, and `on_cut` hears of each
    item of the current turn that was.
    """

    system: str
    history: Sequence[Sequence[Item]]
    current: Sequence[Item]
    tools: Sequence[Tool] = ()
    notes: tuple[Note, ...] = ()
    whole: bool = False
    on_cut: Callable[[Item], None] | None = None

    def instruct(self, text: str) -> Self:
        return replace(self, system="\n\n".join(filter(None, (self.system, text))))

    def note(self, text: str, untrusted: bool = False, speakers: Iterable[Actor] = ()) -> Self:
        return replace(self, notes=(*self.notes, Note(text, untrusted, frozenset(speakers)))) if text else self

    def _items(self) -> Iterator[Item]:
        for turn in (*self.history, self.current):
            yield from turn

    @property
    def untrusted(self) -> bool:
        return any(item.untrusted for item in self._items()) or any(note.untrusted for note in self.notes)

    @property
    def speakers(self) -> frozenset[Actor]:
        items = list(self._items())
        authors = frozenset(item.author for item in items if item.author)
        return authors.union(*(note.speakers for note in self.notes), *(item.speakers for item in items))

    @cached_property
    def tokens(self) -> int:
        """An estimate, before any cut."""
        return self.fixed_tokens + size([item.message for item in self._items()])

    @property
    def fixed_tokens(self) -> int:
        """Those of the system prompt and the tools, which are never cut."""
        return size(self._system(mark_stable=False)) + sum(tool.schema_bytes for tool in self.tools) // BYTES_PER_TOKEN

    def messages(self, tokens: int, mark_stable: bool = False) -> list[Message]:
        """The current turn, and as many earlier ones as fit. Turns go whole, so no call loses its result."""
        system = self._system(mark_stable)
        if self.tokens <= tokens // 2:
            return system + [_well_formed(item.message) for item in self._items()]
        room = tokens - self.fixed_tokens
        # Up to half is kept for earlier turns, so that a huge result leaves room for what was said before it.
        earlier = sum(size([item.message for item in items]) for items in self.history)
        turns = [_squeezed(self.current, room - min(earlier, room // 2))]
        for item, sent in zip(self.current, turns[0], strict=True):
            if self.on_cut and sent.get("content") != item.message.get("content"):
                self.on_cut(item)
        spare = room - size(turns[0])
        for items in reversed(self.history):
            turn = _squeezed(items, room // 2)
            if (spare := spare - size(turn)) < 0:
                break
            turns.append(turn)
        return system + [message for turn in reversed(turns) for message in turn]

    def _system(self, mark_stable: bool) -> list[Message]:
        """A mark asks the provider to cache all up to it, which includes the tools."""
        notes = "\n\n".join(note.text for note in self.notes)
        if mark_stable and self.system.strip():
            stable = {"type": "text", "text": self.system, "cache_control": {"type": "ephemeral"}}
            return [{"role": "system", "content": [stable, {"type": "text", "text": notes}] if notes else [stable]}]
        text = "\n\n".join(filter(None, (self.system, notes)))
        return [{"role": "system", "content": text}] if text else []


def size(messages: Sequence[Message]) -> int:
    """An estimate, in tokens. It is rounded up, so that parts that fit also fit together."""
    images, texts = 0, []
    for message in messages:
        if isinstance(content := message.get("content"), list):
            images += sum(part["type"] != "text" for part in content)
            message = message | {"content": [part.get("text") for part in content]}
        texts.append(message)
    return images * TOKENS_PER_IMAGE + math.ceil(len(to_json(texts)) / BYTES_PER_TOKEN) if texts else 0


def _squeezed(items: Sequence[Item], tokens: int) -> list[Message]:
    """A turn's messages, with the longest texts cut until it fits or nothing is left to cut."""
    whole = messages = [_well_formed(item.message) for item in items]
    limit = max(tokens * BYTES_PER_TOKEN, SHORTEST_CUT + 1)
    while size(messages) > tokens and limit > SHORTEST_CUT:
        limit = max(limit * 3 // 4, SHORTEST_CUT)
        messages = [_cut(message, limit) for message in whole]
    return messages


def _cut(message: Message, limit: int) -> Message:
    content = message.get("content")
    if isinstance(content, list):
        parts = [part | {"text": shorten(part["text"], limit)} if "text" in part else part for part in content]
        return message | {"content": parts}
    return message | {"content": shorten(content, limit)} if content else message


def _well_formed(message: Message) -> Message:
    """Some providers refuse a history with broken arguments, even though the call's result explains them."""
    if not message.get("tool_calls") or all(
        is_json_object(call["function"]["arguments"]) for call in message["tool_calls"]
    ):
        return message
    calls = [
        call
        if is_json_object(call["function"]["arguments"])
        else call | {"function": call["function"] | {"arguments": "{}"}}
        for call in message["tool_calls"]
    ]
    return message | {"tool_calls": calls}


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
