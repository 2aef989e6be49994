"""A `Gateway`'s project, with what the program registers."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from gateway.app.sdk.options.project import tools_of
from gateway.config.inline import InlineConfig
from gateway.config.project import Project, Seed
from gateway.config.security import ListedGuardrail
from gateway.config.seed_file import SeedFile
from gateway.core.errors import ConfigError
from gateway.core.threads import without_blocking
from gateway.core.tool.definition import Tool, ToolContext
from gateway.features import registry
from gateway.features.memory.tools import Recollection, reading_with
from gateway.runtime.context import TurnContext
from gateway.security.guardrails.interface import Guardrail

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
        path, given = settings, InlineConfig(None, seeds, code)
    else:
        path, given = Path("settings"), InlineConfig({"http": "off", **settings}, seeds, code)

    def load() -> Project:
        project = registry.load(path, given=given)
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

    async def read(ctx: TurnContext, query: str, count: int) -> list[Recollection]:
        context = ctx.tool_context(ctx.turn)
        found = await without_blocking(partial(reader, query, context))
        return [Recollection(each) if isinstance(each, str) else Recollection(**each) for each in found]

    return reading_with(read)
