"""What forging keeps in memory, once in a process."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from gateway.config.emergent import Emergent
from gateway.features.forge.definition import Definition, Redacted
from gateway.features.forge.records import Forged
from gateway.features.forge.sources import Sources
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Services
from gateway.security.sandbox.pool import Sandboxes


@dataclass(frozen=True)
class ForgeCache:
    """The forge's state in one process.

    `under_review` is the ids of the tools whose promotion is being judged.
    """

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
