"""Claude's two habits: it caches only up to a mark, and refuses a thinking block whose prefix has changed."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic_core import to_json

from gateway.agent.loop.turn import Message

BOUND_TO = "bound_to"  # our own key, on a reply that thought: a digest of the request that it answered
_AFTER_REFUSAL = "after_refusal"  # another, on a reply that came only once all earlier thinking was left out
_THINKING = {"thinking_blocks", "reasoning_content", "reasoning_details", "provider_specific_fields"}
_OURS = {BOUND_TO, _AFTER_REFUSAL}
_MARK = {"cache_control": {"type": "ephemeral"}}


def is_claude(name: str) -> bool:
    """Wherever it is hosted. Under `openai/` it is behind a proxy, which may not know the marks."""
    provider = name.partition("/")[0]
    return provider == "anthropic" or ("claude" in name and provider != "openai")


def with_fresh_thinking(name: str, tools: object, messages: Sequence[Message]) -> tuple[list[Message], str]:
    """The messages, less all thinking that followed anything other than what now precedes it, and their digest.

    A reply with no digest, as another model's or one stored by 0.3, keeps no thinking either. Nor does one whose
    thinking Claude has refused before, whatever its digest.
    """
    prefix, sent = hashlib.sha256(to_json([name, tools])), []
    refused = max((at for at, message in enumerate(messages) if _AFTER_REFUSAL in message), default=0)
    for at, message in enumerate(messages):
        is_fresh = at >= refused and BOUND_TO in message and message[BOUND_TO] == prefix.hexdigest()
        sent.append(_without(message, _OURS) if is_fresh else without_thinking(message))
        prefix.update(to_json(sent[-1]))
    return sent, prefix.hexdigest()


def bound(reply: Message, prefix: str) -> Message:
    thought = reply.get("thinking_blocks") or reply.get("reasoning_details")
    return reply | {BOUND_TO: prefix} if prefix and thought else reply


def after_refusal(reply: Message) -> Message:
    return reply | {_AFTER_REFUSAL: True}


def without_thinking(message: Message) -> Message:
    return _without(message, _OURS | _THINKING)


def for_other_models(messages: Iterable[Message]) -> list[Message]:
    """Claude's thinking means nothing to them, while they may need their own back."""
    return [message if _OURS.isdisjoint(message) else without_thinking(message) for message in messages]


def marked(messages: Sequence[Message]) -> list[Message]:
    """With the four marks that Claude allows. It looks only 20 blocks back from each for an earlier request's.

    They are at the end of the system prompt, of the earlier turns (in case this turn's notes change), of the previous
    request, and of this one.
    """

    def last(role: str, before: int) -> int:
        return max((at for at in range(before) if messages[at]["role"] == role), default=-1)

    end = len(messages)
    places = {last("system", end), last("assistant", last("user", end)), last("assistant", end) - 1, end - 1}
    return [_marked(message) if at in places else message for at, message in enumerate(messages)]


def _marked(message: Message) -> Message:
    content = message.get("content") or ""
    if message["role"] == "tool":  # the mark belongs on the result, and not on a text inside it
        return message | _MARK
    parts: list[dict[str, Any]] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    if not parts[-1].get("text", "an image").strip():  # an empty text cannot be marked
        return message
    return message | {"content": [*parts[:-1], parts[-1] | _MARK]}


def _without(message: Message, keys: set[str]) -> Message:
    return {key: value for key, value in message.items() if key not in keys}
