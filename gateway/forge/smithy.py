"""What forging keeps in memory, once in a process."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from gateway.config.emergent import Emergent
from gateway.forge.definition import Definition, Redacted
from gateway.forge.records import Forged
from gateway.forge.sources import Sources
from gateway.runtime import Runtime
from gateway.sandbox.pool import Sandboxes
from gateway.scene import Scene


@dataclass(frozen=True)
class Smithy:
    """`under_review` is the ids of the tools whose promotion is being judged."""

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
async def open_smithy(runtime: Runtime) -> AsyncIterator[Smithy]:
    async with contextlib.aclosing(Sandboxes()) as sandboxes:
        yield Smithy(sandboxes)


def settings_of(scene: Scene) -> Emergent:
    """For a seed that is known to forge."""
    assert scene.seed.settings.emergent
    return scene.seed.settings.emergent
