"""A tool from a package. Nothing that the package says of it is believed: it is tested and judged here."""

from fnmatch import fnmatchcase

from gateway.features.forge import lifecycle
from gateway.features.forge.cache import settings_of
from gateway.features.forge.definition import Definition, Sandbox
from gateway.features.forge.judging import Verdict
from gateway.features.forge.lifecycle import Rejected
from gateway.features.forge.packages import Imported
from gateway.features.forge.promotion import obstacle
from gateway.features.forge.records import Forged
from gateway.features.forge.toolset import Offered, offered
from gateway.features.forge.validation import vet
from gateway.runtime.context import TurnContext
from gateway.storage.db.transaction import Tx


async def adopt(ctx: TurnContext, package: Imported) -> Forged:
    """Raises `Rejected`. The tool belongs to the seed at once, since an operator brought it."""
    store, definition = ctx.store, package.definition
    try:
        if isinstance(definition.implementation, Sandbox) and not settings_of(ctx).persist_sandbox_source:
            raise Rejected("Its source would be lost at once. Turn on `emergent.persist_sandbox_source` for this seed.")
        await store.read(_check_room, ctx, definition)
        everything = await offered(ctx, ctx.seed.tools)
        tools = {name: tool for name, tool in everything.items() if not isinstance(tool, Offered) or tool.forged.reach}
        for step in definition.steps:
            if step.tool not in tools and not _may_be_remote(ctx, step.tool):
                raise Rejected(f"Its step `{step.name}` calls `{step.tool}`, which this seed does not have.")
        return await store.write(_register, ctx, package, await vet(ctx, definition, tools))
    except Rejected as rejection:
        await store.write(lifecycle.reject, ctx.seed.id, ctx.requester.id, definition, str(rejection))
        raise


def _may_be_remote(ctx: TurnContext, name: str) -> bool:
    """A command connects to no MCP server, so it knows their tools only by the seed's patterns."""
    servers = ctx.project.settings.tools.mcp
    is_listed = any(fnmatchcase(name, pattern) for pattern in ctx.seed.settings.tools)
    return is_listed and name.startswith(tuple(f"{server}_" for server in servers))


def _check_room(tx: Tx, ctx: TurnContext, definition: Definition) -> None:
    if why := obstacle(tx, ctx, definition.name):
        raise Rejected(why)


def _register(tx: Tx, ctx: TurnContext, package: Imported, verdict: Verdict) -> Forged:
    _check_room(tx, ctx, package.definition)
    facts = {"seed": ctx.seed.id, "person": ctx.requester.id, "origin": package.origin, "verdicts": [verdict]}
    return lifecycle.register(tx, "emergent_import", package.definition, **facts)
