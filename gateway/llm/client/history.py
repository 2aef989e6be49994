"""Mends a history as it is sent, so that one already stored is mended too. No change depends on a later turn."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from gateway.agent.loop.turn import Message

CUT_SHORT = "cut_short"  # our own key, on an answer that the token limit or a content filter ended
_FILLER = "…"


def sendable(messages: Iterable[Message]) -> Iterator[Message]:
    """Without our own marks, and with each call's id unique. Results belong to calls by their order."""
    seen: set[str] = set()
    unanswered: deque[str] = deque()
    for message in messages:
        if CUT_SHORT in message:
            message = {key: value for key, value in message.items() if key != CUT_SHORT}
        if calls := message.get("tool_calls"):
            unanswered = deque(_unique(call.get("id"), seen) for call in calls)
            message = message | {"tool_calls": [call | {"id": id} for call, id in zip(calls, unanswered, strict=True)]}
        elif message["role"] == "tool" and unanswered:
            message = message | {"tool_call_id": unanswered.popleft()}
        yield message


def _unique(id: str | None, seen: set[str]) -> str:
    while not id or id in seen:
        id = hashlib.sha256(f"{id} {len(seen)}".encode()).hexdigest()[:9]  # Mistral takes no other length
    seen.add(id)
    return id


def alternating(messages: Iterable[Message]) -> list[Message]:
    """For a chat template that wants the user first, and the assistant before each later message of the user."""
    sent: list[Message] = []
    for message in messages:
        roles = sent[-1]["role"] if sent else "system", message["role"]
        if roles in (("user", "user"), ("assistant", "assistant")):
            earlier = sent.pop()
            message = message | {"content": _joined(earlier.get("content") or "", message.get("content") or "")}
        elif roles == ("system", "assistant"):
            sent.append({"role": "user", "content": _FILLER})
        elif roles == ("tool", "user"):
            sent.append({"role": "assistant", "content": _FILLER})
        sent.append(message)
    return sent


def _joined(*contents: str | list[dict[str, Any]]) -> str | list[dict[str, Any]]:
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(str(content) for content in contents if content)
    lists = ([{"type": "text", "text": each}] if isinstance(each, str) else each for each in contents if each)
    return [part for parts in lists for part in parts]


def has_image(message: Message) -> bool:
    return isinstance(content := message.get("content"), list) and any("text" not in part for part in content)


def without_images(message: Message) -> Message:
    if not has_image(message):
        return message
    texts = (part.get("text", "[an image that you cannot see]") for part in message["content"])
    return message | {"content": "\n".join(texts)}
