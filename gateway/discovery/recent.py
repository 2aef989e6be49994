"""The tools that a conversation has just been using. It is all read from its messages, so a resumed turn has it too."""

import contextlib
import json
from collections.abc import Iterator, Sequence

from gateway.loop.turn import Item, Message
from gateway.skills.skill import Skill

RECENT_TURNS = 3
MOST_CARRIED_OVER = 6


def in_this_turn(items: Sequence[Item], skills: Sequence[Skill]) -> Iterator[str]:
    """Those called, discovered or forged, and those that a skill requires which was opened or run as a command."""
    results = (item.message["content"] for item in items if item.message["role"] == "tool")
    for call, result in zip(_calls(items), results, strict=False):
        yield call["name"]
        if call["name"] == "discover_capabilities":
            yield from _discovered(result)
        elif call["name"] == "forge_tool":
            yield from _forged(result)
    texts = [item.message["content"] for item in items if not item.author and item.message["role"] != "assistant"]
    for skill in skills:
        if skill.tools and any(isinstance(text, str) and f"## {skill.name}\n" in text for text in texts):
            yield from skill.tools


def carried_over(history: Sequence[Sequence[Item]]) -> list[str]:
    """Those last called, for a follow-up such as "do it again"."""
    names = (call["name"] for items in history[-RECENT_TURNS:] for call in _calls(items))
    newest_first = dict.fromkeys(name for name in reversed([*names]) if name != "discover_capabilities")
    return list(newest_first)[:MOST_CARRIED_OVER]


def earlier_requests(history: Sequence[Sequence[Item]]) -> Iterator[str]:
    """The newest first."""
    for items in reversed(history[-RECENT_TURNS:]):
        said = [item.message["content"] for item in items if item.author and isinstance(item.message["content"], str)]
        yield from said[-1:]


def _calls(items: Sequence[Item]) -> Iterator[Message]:
    return (call["function"] for item in items for call in item.message.get("tool_calls") or ())


def _forged(result: str) -> list[str]:
    with contextlib.suppress(ValueError, LookupError, TypeError):
        return [str(json.loads(result)["tool"]["name"])]
    return []


def _discovered(result: str) -> list[str]:
    with contextlib.suppress(ValueError, LookupError, TypeError):  # the call failed, or a project's own tool answered
        return [str(found["name"]) for found in json.loads(result)["capabilities"] if found["kind"] == "tool"]
    return []
