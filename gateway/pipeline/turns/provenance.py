"""For a card under untrusted content: what brought that content, and whether each argument came from it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import JsonValue

from gateway.agent.loop.turn import Item, Turn
from gateway.core.people import Actor
from gateway.core.text import ellipsized
from gateway.core.tool.signature import Arguments
from gateway.llm.media.documents import name_in
from gateway.llm.media.images import has_images
from gateway.pipeline.turns.links import OWN_WORDS, text_of
from gateway.security.guard.typed import stands_whole, without_quotes
from gateway.storage.db.documents import CallRequest, Provenance, ValueSource
from gateway.storage.db.tables import CallRow

LONGEST_VALUE = 200
LONGEST_NAME = 120
MOST_ARGUMENTS = 20
MOST_SOURCES = 4
SHORTEST_PART = 6  # a shorter text is part of a page by chance
UNNAMED = "a stored document, a memory or an earlier part of the conversation"
_NAMING = ("url", "uri", "path", "file", "page", "name", "query")


class _Outside(NamedTuple):
    """An untrusted text, and what brought it."""

    source: str
    text: str


def traced(
    request: CallRequest,
    arguments: Arguments,
    history: Sequence[Sequence[Item]],
    turn: Turn,
    nested: Iterable[CallRow] = (),
    instructions: str = "",
) -> CallRequest:
    """The request, with its sources and its arguments' provenance. `nested` is the steps of composite calls."""
    if not request.untrusted:
        return request
    outside = [each for items in history for each in _outside(items, _is_by(request.requester, items))]
    outside += _outside(turn.items, named=True)
    outside += (
        _Outside(_call(call.tool, call.arguments), call.result.text)
        for call in nested
        if call.result and call.result.untrusted
    )
    earlier = [item for items in history for item in items]
    typed = [request.typed, *(_typed(item) for item in earlier if _is_typed_by(request.requester, item))]
    inside = [instructions, *(text_of(item.message) for item in (*earlier, *turn.items) if _is_inside(item))]

    provenance: list[Provenance] = []
    suspects: list[_Outside] = []
    for name, value in list(arguments.items())[:MOST_ARGUMENTS]:
        if not (parts := _short_parts(value)):
            continue
        untyped = [part for part in parts if not stands_whole(part, *typed)]
        unknown = [part for part in untyped if not stands_whole(part, *inside)]
        holders = [each for each in outside if any(_occurs(part, each.text) for part in unknown)]
        source: ValueSource = "outside" if holders else "other" if untyped else "typed"
        provenance.append(Provenance(argument=name, value=value, source=source))
        suspects += holders
    # Those that gave an argument come first, and then the newest.
    sources = list(dict.fromkeys(each.source for each in (*suspects, *reversed(outside)))) or [UNNAMED]
    if len(sources) > MOST_SOURCES + 1:
        sources[MOST_SOURCES:] = [f"and {len(sources) - MOST_SOURCES} more"]
    return request.model_copy(update={"sources": tuple(sources), "provenance": tuple(provenance)})


def _outside(items: Sequence[Item], named: bool) -> Iterator[_Outside]:
    """Pages and files are `named` only in the requester's own turns, so that nobody else's text gets onto the card."""
    calls: Iterator[dict[str, str]] = iter(())
    for item in items:
        role, text = item.message["role"], text_of(item.message)
        if role == "assistant":
            calls = (call["function"] for call in item.message.get("tool_calls") or ())
        elif role == "tool":
            call = next(calls, {"name": "a tool", "arguments": ""})
            if item.untrusted:
                yield _Outside(_call(call["name"], _parsed(call["arguments"]) if named else {}), text)
        elif item.untrusted:
            yield _Outside(_message(item, named), text)


def _call(tool: str, arguments: Arguments) -> str:
    texts = {name: value for name, value in arguments.items() if isinstance(value, str) and value.strip()}
    name = next((texts[each] for each in _NAMING if each in texts), next(iter(texts.values()), None))
    return f"{tool}: {_one_line(name)}" if name else tool


def _message(item: Item, named: bool) -> str:
    if has_images([item]):
        return "an attached image"
    if name := name_in(item):
        return f"the attached file {_one_line(name)}" if named else "an attached file"
    if item.author:
        return "a message that was forwarded, or is from a bot or an outsider"
    if text_of(item.message).startswith(OWN_WORDS):
        return "an earlier post that was replied to"
    return "data that came with the request"


def _parsed(arguments: str) -> Arguments:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(arguments), dict):
            return parsed
    return {}


def _one_line(name: str) -> str:
    line = " ".join(name.split())
    return ellipsized(line, LONGEST_NAME)


def _is_by(requester: Actor, items: Sequence[Item]) -> bool:
    """A turn's own message comes after those that it quotes."""
    return next((item.author.id for item in reversed(items) if item.author), None) == requester.id


def _is_inside(item: Item) -> bool:
    return not item.untrusted and item.message["role"] != "assistant"


def _is_typed_by(requester: Actor, item: Item) -> bool:
    return not item.untrusted and item.author is not None and item.author.id == requester.id


def _typed(item: Item) -> str:
    """In a room, a message begins with its author's name in brackets."""
    text = text_of(item.message)
    return without_quotes(text.partition("] ")[2] if text.startswith("[") and "] " in text else text)


def _short_parts(value: JsonValue) -> list[JsonValue]:
    """The texts and numbers of a value that is short enough for somebody to have typed it."""
    if len(json.dumps(value, ensure_ascii=False)) > LONGEST_VALUE or isinstance(value, bool) or value in (None, ""):
        return []
    if isinstance(value, dict | list):
        return [part for item in (value.values() if isinstance(value, dict) else value) for part in _short_parts(item)]
    return [value]


def _occurs(part: JsonValue, text: str) -> bool:
    """Looser than for typed words: an address counts inside a link or a tag too."""
    return part in text if isinstance(part, str) and len(part) >= SHORTEST_PART else stands_whole(part, text)
