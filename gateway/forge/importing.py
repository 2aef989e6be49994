"""A tool from a package. Nothing that the package says of it is believed: it is tested and judged here."""

from fnmatch import fnmatchcase

from gateway.forge import changes
from gateway.forge.changes import Rejected
from gateway.forge.definition import Definition, Sandbox
from gateway.forge.judging import Verdict
from gateway.forge.offering import Offered, offered
from gateway.forge.packages import Imported
from gateway.forge.promotion import obstacle
from gateway.forge.records import Forged
from gateway.forge.smithy import settings_of
from gateway.forge.vetting import vet
from gateway.scene import Scene
from gateway.store.transaction import Tx


async def adopt(scene: Scene, package: Imported) -> Forged:
    """Raises `Rejected`. The tool belongs to the seed at once, since an operator brought it."""
    store, definition = scene.runtime.store, package.definition
    try:
        if isinstance(definition.implementation, Sandbox) and not settings_of(scene).persist_sandbox_source:
            raise Rejected("Its source would be lost at once. Turn on `emergent.persist_sandbox_source` for this seed.")
        await store.read(_check_room, scene, definition)
        everything = await offered(scene, scene.seed.tools)
        tools = {name: tool for name, tool in everything.items() if not isinstance(tool, Offered) or tool.forged.reach}
        for step in definition.steps:
            if step.tool not in tools and not _may_be_remote(scene, step.tool):
                raise Rejected(f"Its step `{step.name}` calls `{step.tool}`, which this seed does not have.")
        return await store.write(_register, scene, package, await vet(scene, definition, tools))
    except Rejected as rejection:
        await store.write(changes.reject, scene.seed.id, scene.requester.id, definition, str(rejection))
        raise


def _may_be_remote(scene: Scene, name: str) -> bool:
    """A command connects to no MCP server, so it knows their tools only by the seed's patterns."""
    servers = scene.runtime.project.settings.tools.mcp
    is_listed = any(fnmatchcase(name, pattern) for pattern in scene.seed.settings.tools)
    return is_listed and name.startswith(tuple(f"{server}_" for server in servers))


def _check_room(tx: Tx, scene: Scene, definition: Definition) -> None:
    if why := obstacle(tx, scene, definition.name):
        raise Rejected(why)


def _register(tx: Tx, scene: Scene, package: Imported, verdict: Verdict) -> Forged:
    _check_room(tx, scene, package.definition)
    facts = {"seed": scene.seed.id, "person": scene.requester.id, "origin": package.origin, "verdicts": [verdict]}
    return changes.register(tx, "emergent_import", package.definition, **facts)
