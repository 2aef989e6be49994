"""A `Gateway`'s project, with what the program registers."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gateway import catalogue
from gateway.basics.errors import ConfigError
from gateway.basics.threads import without_blocking
from gateway.config.given import Given
from gateway.config.project import Project, Seed
from gateway.config.security import ListedGuardrail
from gateway.config.seed_file import SeedFile
from gateway.library.options.describing import tools_of
from gateway.memory.tools import Recollection, reading_with
from gateway.scene import Scene
from gateway.screening.guardrail import Guardrail
from gateway.tools.definition import Tool, ToolContext

Found = Iterable[str | Mapping[str, Any]]
MemoryReader = Callable[[str, ToolContext], Found | Awaitable[Found]]
"""From a query to texts, the best first. Each may be a mapping of `text`, `score`, `source` and `untrusted`."""


def loader(settings: Mapping[str, Any] | Path, seeds: Any, options: Mapping[str, Any]) -> Callable[[], Project]:
    tools, guardrails = tools_of(options.get("tools")), options.get("guardrails", ())
    if not all(isinstance(each, Tool) for each in tools):
        raise ConfigError("A Gateway's `tools` takes functions. Names go in a seed's `tools`.")
    if not (isinstance(guardrails, Sequence) and all(isinstance(each, Guardrail) for each in guardrails)):
        raise ConfigError(
            "A Gateway's `guardrails` takes a list of objects. Names go in a seed's `security.guardrails`."
        )
    reader = [_reading(options["memory_reader"])] if "memory_reader" in options else []
    code = [*tools, *reader, *guardrails]
    if isinstance(settings, Path):
        path, given = settings, Given(None, seeds, code)
    else:
        path, given = Path("settings"), Given({"http": "off", **settings}, seeds, code)

    def load() -> Project:
        project = catalogue.load(path, given=given)
        groups = list(project.names.groups)
        amended = {id: _amended(seed.settings, guardrails, reader) for id, seed in project.seeds.items()}
        return replace(project, seeds={id: Seed.of(id, keys, project.code, groups) for id, keys in amended.items()})

    return load


def has_to_serve(project: Project) -> bool:
    """Whether some setting takes effect only in a gateway that serves."""
    seeds = (seed.settings for seed in project.seeds.values())
    timed = (seed.schedules or seed.webhooks or seed.posting for seed in seeds)
    return bool(project.accounts or project.settings.http or any(timed))


def _amended(seed: SeedFile, guardrails: Sequence[Guardrail], reader: Sequence[Tool]) -> SeedFile:
    """The program's guardrails screen every seed, and its reader serves each that has memory."""
    listed = seed.security.guardrails
    more = [each for guardrail in guardrails if (each := ListedGuardrail(guardrail.name)) not in listed]
    security = seed.security.model_copy(update={"guardrails": (*listed, *more)})
    tools = (*seed.tools, *(each.name for each in reader if seed.memory))
    return seed.model_copy(update={"security": security, "tools": tools})


def _reading(reader: MemoryReader) -> Tool:
    if not callable(reader):
        raise ConfigError("`memory_reader` takes a function of a query and a ToolContext.")

    async def read(scene: Scene, query: str, count: int) -> list[Recollection]:
        context = ToolContext(scene.seed.id, scene.person, str(scene.address), scene.turn)
        found = await without_blocking(partial(reader, query, context))
        return [Recollection(each) if isinstance(each, str) else Recollection(**each) for each in found]

    return reading_with(read)
