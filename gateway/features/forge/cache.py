"""What forging keeps in memory, once in a process."""

import contextlib
import hashlib
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from cachetools import LRUCache

from gateway.config.emergent import Emergent
from gateway.core.tool.signature import BadArguments
from gateway.features.forge.definition import MALFORMED, Definition, Redacted, Sandbox
from gateway.features.forge.records import Forged
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services
from gateway.security.guard.validation import parse_arguments
from gateway.security.sandbox.pool import Sandboxes

MOST_DRAFTS = 256
MOST_KEPT = 2048


class Sources:
    """Source code that may not be stored. It leaves the model's message before the loop sees it, and stays here.

    A draft is code that a conversation has sent to be forged. `kept` is the code of forged tools, by their ids.
    """

    def __init__(self) -> None:
        self._drafts: LRUCache[str, str] = LRUCache(MOST_DRAFTS)
        self.kept: LRUCache[str, str] = LRUCache(MOST_KEPT)

    def conceal(self, conversation: str, arguments: str) -> str:
        """Code could be anywhere in a malformed call, so only its fault and its hash remain."""
        try:
            definition = Definition.read(parse_arguments(arguments))
        except BadArguments as fault:
            digest = hashlib.sha256(arguments.encode(errors="replace")).hexdigest()
            return json.dumps({MALFORMED: str(fault), "hash": digest})
        if isinstance(sandbox := definition.implementation, Sandbox):
            self._drafts[f"{conversation} {sandbox.without_code().code_hash}"] = sandbox.code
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


@dataclass(frozen=True)
class ForgeCache:
    """The forge's state in one process. `under_review` is the ids of the tools whose promotion is being judged."""

    sandboxes: Sandboxes
    sources: Sources = field(default_factory=Sources)
    under_review: set[str] = field(default_factory=set)

    def whole(self, tool: Forged) -> Definition | None:
        """Its definition with its source, or None if that is neither stored nor here."""
        if not isinstance(redacted := tool.definition.implementation, Redacted):
            return tool.definition
        code = self.sources.kept.get(tool.row.id)
        return tool.definition.implemented_as(redacted.with_code(code)) if code else None


@contextlib.asynccontextmanager
async def open_forge_cache(services: Services) -> AsyncIterator[ForgeCache]:
    async with contextlib.aclosing(Sandboxes()) as sandboxes:
        yield ForgeCache(sandboxes)


def settings_of(ctx: TurnContext) -> Emergent:
    """For a seed that is known to forge."""
    assert ctx.seed.settings.emergent
    return ctx.seed.settings.emergent
