"""What the model is sent, and how it is made to fit the context window."""

import json
import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Self

from pydantic_core import to_json

from gateway.agent.loop.notes import EXPLANATION, Note, annotated, block, joined, not_in_sight
from gateway.agent.loop.turn import Item, Message
from gateway.core.people import Actor
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import shorten

BYTES_PER_TOKEN = 3  # on the safe side for prose, and far quicker than a tokenizer
TOKENS_PER_IMAGE = 1500
SHORTEST_CUT = 200
STEPS_PER_ROOM = 3


@dataclass(frozen=True)
class Prompt:
    """What a model is sent.

    `system` is the same in every turn, so that providers can cache it. Whatever changes is in `notes`.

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
        return self.with_notes([Note(text, untrusted, frozenset(speakers))])

    def with_notes(self, notes: Iterable[Note]) -> Self:
        """With nothing to add it is the same prompt, which keeps what it has worked out."""
        added = [note for note in notes if note.text]
        return replace(self, notes=(*self.notes, *added)) if added else self

    def with_notes_in_system(self) -> Self:
        """For a program's own code, which expects a user message to hold what the person wrote and no more."""
        return replace(self, notes=()).instruct(joined((note.heading, note.text) for note in self.notes))

    def noted(self, prefix: str) -> tuple[str, ...]:
        """What follows `prefix` in the keys of the notes that have been shown. A source gives those that may stay."""
        keys = dict.fromkeys(shown.key for item in self.items() for shown in item.notes)
        return tuple(key.removeprefix(prefix) for key in keys if key.startswith(prefix))

    def items(self) -> Iterator[Item]:
        for turn in (*self.history, self.current):
            yield from turn

    def recording(self, **fields: object) -> Self:
        """With these fields set on the newest user message."""
        current = list(self.current)
        if (at := self._newest) is not None:
            current[at] = current[at].model_copy(update=fields)
        return replace(self, current=tuple(current))

    def settled(self) -> Self:
        """With the newest user message showing each note that is needed, and is not in sight before it."""
        earlier = (item for turn in (*self.history, self.current[: self._newest]) for item in turn)
        return self.recording(notes=tuple(not_in_sight(self.notes, earlier)))

    @property
    def _newest(self) -> int | None:
        return max((at for at, item in enumerate(self.current) if item.message["role"] == "user"), default=None)

    @property
    def untrusted(self) -> bool:
        return any(item.untrusted for item in self.items()) or any(note.untrusted for note in self.notes)

    @property
    def speakers(self) -> frozenset[Actor]:
        items = list(self.items())
        authors = frozenset(item.author for item in items if item.author)
        return authors.union(*(note.speakers for note in self.notes), *(item.speakers for item in items))

    @cached_property
    def tokens(self) -> int:
        """An estimate, before any cut."""
        return self.fixed_tokens + size(self._uncut)

    @property
    def fixed_tokens(self) -> int:
        """Those of the opening and the tools, which are never cut."""
        return size(self._opening()) + sum(tool.schema_bytes for tool in self.tools) // BYTES_PER_TOKEN

    def messages(self, tokens: int) -> list[Message]:
        """The current turn, and the earlier ones that fit. Turns go whole, so no call loses its result."""
        if self.tokens <= tokens // 2:
            return self._opening() + self._uncut
        room, items = tokens - self.fixed_tokens, self.settled().current
        earlier = [self._squeezed(each, room // 2) for each in self.history]
        sizes = list(map(size, earlier))
        # Up to half is kept for earlier turns, so that a huge result leaves room for what was said before it.
        current = self._squeezed(items, room - min(sum(sizes), room // 2))
        if dropped := overflow(sizes, room - size(current), room):  # they may take a needed note with them
            return replace(self, history=self.history[dropped:]).messages(tokens)
        for item, sent, whole in zip(items, current, self._sent(items), strict=True):
            if self.on_cut and sent != whole:
                self.on_cut(item)
        return self._opening() + [message for turn in (*earlier, current) for message in turn]

    def _opening(self) -> list[Message]:
        system = self.instruct(EXPLANATION if self.notes else "").system
        first = block((note.heading, note.text) for note in self.notes if note.shown == "first")
        return [{"role": role, "content": text} for role, text in (("system", system), ("user", first)) if text]

    @cached_property
    def _uncut(self) -> list[Message]:
        return self._sent(self.settled().items())

    @cached_property
    def _given(self) -> dict[str, Note]:
        return {note.id: note for note in self.notes}

    def _sent(self, items: Iterable[Item], limit: int | None = None) -> list[Message]:
        """`limit` is for each text. Notes are never cut."""
        messages = []
        for item in items:
            message = _well_formed(_cut(item.message, limit) if limit else item.message)
            messages.append(annotated(message, item.notes, self._given) if self.notes else message)
        return messages

    def _squeezed(self, items: Sequence[Item], tokens: int) -> list[Message]:
        """A turn's messages, with the longest texts cut until it fits or nothing is left to cut."""
        messages, limit = self._sent(items), max(tokens * BYTES_PER_TOKEN, SHORTEST_CUT + 1)
        while size(messages) > tokens and limit > SHORTEST_CUT:
            limit = max(limit * 3 // 4, SHORTEST_CUT)
            messages = self._sent(items, limit)
        return messages


def overflow(sizes: Sequence[int], spare: int, room: int) -> int:
    """How many of the oldest turns have to go for the rest to fit `spare`.

    They go by a share of the `room` at a time, so that the next prompts begin with the same turn.
    """
    before = [0, *accumulate(sizes)]
    if (excess := before[-1] - spare) <= 0:
        return 0
    step = max(room // STEPS_PER_ROOM, 1)
    fewest, stepped = bisect_left(before, excess), bisect_left(before, math.ceil(excess / step) * step)
    return min(len(sizes), max(fewest, min(stepped, len(sizes) - 1)))


def size_with_notes(items: Sequence[Item]) -> int:
    noted = sum(shown.size for item in items for shown in item.notes)
    return size([item.message for item in items]) + noted // BYTES_PER_TOKEN


def size(messages: Sequence[Message]) -> int:
    """An estimate, in tokens. It is rounded up, so that parts that fit also fit together."""
    images, texts = 0, []
    for message in messages:
        if isinstance(content := message.get("content"), list):
            images += sum(part["type"] != "text" for part in content)
            message = message | {"content": [part.get("text") for part in content]}
        texts.append(message)
    return images * TOKENS_PER_IMAGE + math.ceil(len(to_json(texts)) / BYTES_PER_TOKEN) if texts else 0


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
