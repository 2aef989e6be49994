"""Source that may not be stored. It leaves the model's message before the loop sees it, and stays in this process."""

import hashlib
import json
from collections.abc import Callable

from gateway.agent.loop.turn import Message
from gateway.core.tool.signature import BadArguments
from gateway.features.forge.definition import FORGE_TOOL, Definition, Redacted, Sandbox
from gateway.security.guard.validation import parse_arguments

MALFORMED = "malformed"
MOST_DRAFTS = 256
MOST_KEPT = 2048
SHORTEST_QUOTE = 16


class CodeCache:
    """An LRU cache of source code. Code by a key. When it is full, whatever was wanted longest ago goes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._codes: dict[str, str] = {}

    def put(self, key: str, code: str) -> None:
        self._codes.pop(key, None)
        self._codes[key] = code
        if len(self._codes) > self._size:
            del self._codes[next(iter(self._codes))]

    def get(self, key: str) -> str | None:
        if code := self._codes.get(key):
            self.put(key, code)
        return code


class Sources:
    """The source code that this process holds.

    A draft is code that a conversation has sent to be forged. `kept` is the code of forged tools, by their ids.
    """

    def __init__(self) -> None:
        self._drafts, self.kept = CodeCache(MOST_DRAFTS), CodeCache(MOST_KEPT)

    def conceal(self, conversation: str, arguments: str) -> str:
        """Code could be anywhere in a malformed call, so only its fault and its hash remain."""
        try:
            definition = Definition.read(parse_arguments(arguments))
        except BadArguments as fault:
            digest = hashlib.sha256(arguments.encode(errors="replace")).hexdigest()
            return json.dumps({MALFORMED: str(fault), "hash": digest})
        if isinstance(sandbox := definition.implementation, Sandbox):
            self._drafts.put(f"{conversation} {sandbox.without_code().code_hash}", sandbox.code)
        return json.dumps(definition.redacted.written(), ensure_ascii=False)

    def restored(self, conversation: str, definition: Definition) -> Definition:
        """With its code, if this conversation has sent that."""
        redacted = definition.implementation
        if isinstance(redacted, Redacted) and (code := self._drafts.get(f"{conversation} {redacted.code_hash}")):
            return definition.implemented_as(redacted.with_code(code))
        return definition

    def reveal(self, conversation: str, arguments: str) -> str:
        try:
            definition = Definition.read(parse_arguments(arguments))
        except BadArguments:
            return arguments
        restored = self.restored(conversation, definition)
        return arguments if restored is definition else json.dumps(restored.written(), ensure_ascii=False)


def rewrite_forgings(message: Message, rewrite: Callable[[str], str]) -> Message:
    """The message, with other arguments in each of its calls to `forge_tool`."""
    if not message.get("tool_calls"):
        return message
    calls = []
    for call in message["tool_calls"]:
        function = call["function"]
        if function["name"] == FORGE_TOOL:
            function = function | {"arguments": rewrite(function["arguments"])}
        calls.append(call | {"function": function})
    return message | {"tool_calls": calls}


def unquoted(text: str, code: str) -> str:
    """A judge's words, without the lines of `code` that it quotes."""
    for line in sorted(map(str.strip, code.splitlines()), key=len, reverse=True):
        if len(line) >= SHORTEST_QUOTE:
            text = text.replace(line, "[source]")
    return text
