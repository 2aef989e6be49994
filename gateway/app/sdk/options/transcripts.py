"""Messages that a program hands over, in OpenAI's chat format."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gateway.agent.loop.turn import Item, Message
from gateway.core.errors import ConfigError
from gateway.pipeline.turns.links import text_of

SYSTEM_ROLES = ("system", "developer")


def checked(messages: object) -> list[Message]:
    if isinstance(messages, str) or not isinstance(messages, Sequence):
        raise ConfigError("`messages` takes a list such as [{'role': 'user', 'content': 'Hello.'}].")
    for index, message in enumerate(messages):
        if not isinstance(message, Mapping) or not _is_sound(message):
            raise ConfigError(
                f"`messages[{index}]` is no chat message. It needs a `role` (system, user, assistant or tool), "
                "and `content` that is text or a list of parts."
            )
    return [copy.deepcopy(dict(message)) for message in messages]


def _is_sound(message: Mapping[str, Any]) -> bool:
    role, content, calls = message.get("role"), message.get("content"), message.get("tool_calls") or ()
    has_parts = isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content)
    return (
        role in (*SYSTEM_ROLES, "user", "assistant", "tool")
        and (isinstance(content, str) or has_parts or (content is None and bool(calls)))
        and all(isinstance(call, dict) and {"name", "arguments"} <= {*call.get("function", ())} for call in calls)
    )


def instructions_in(messages: Iterable[Message]) -> list[str]:
    return [text_of(message) for message in messages if message["role"] in SYSTEM_ROLES]


def pictures_in(message: Message) -> list[dict[str, Any]]:
    content = message.get("content")
    return [part for part in content if part["type"] != "text"] if isinstance(content, list) else []


def turns_in(messages: Iterable[Message]) -> list[list[Item]]:
    """Nobody knows where a tool's result or a picture came from, so it is untrusted, with all that follows it."""
    turns: list[list[Item]] = []
    untrusted = False
    for message in (message for message in messages if message["role"] not in SYSTEM_ROLES):
        untrusted = untrusted or message["role"] == "tool" or bool(pictures_in(message))
        if message["role"] == "user" or not turns:
            turns.append([])
        turns[-1].append(Item(message=message, untrusted=untrusted))
    return turns
