"""`tools search`."""

import asyncio
import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from gateway.config.mcp import servers_named
from gateway.config.project import Project
from gateway.core.decoding import decode
from gateway.core.errors import ConfigError
from seedgate.cli.common import AsJson, AsPerson, Config, load_project, open_scene, open_store
from seedgate.cli.output import SECRETS, emit

log = logging.getLogger(__name__)


def search(
    seed: str,
    query: Annotated[str | None, typer.Argument(help="Without it, each line of standard input is one.")] = None,
    top: Annotated[int, typer.Option("--top", min=1, metavar="N", help="How many names at most.")] = 5,
    person: AsPerson = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Rank a seed's tools for a request, as discovery does.

    Example: seedgate tools search support "refund an order" --top 3
    """
    project = load_project(config)
    project.seed(seed)
    found = asyncio.run(_ranked(project, seed, person, _lines() if query is None else [query], top))
    if query is None:
        emit(found, as_json, "\n".join(" ".join(names) for names in found))
    else:
        emit(found[0], as_json, "\n".join(found[0]) or "No tool matches.")


def _lines() -> list[str]:
    if sys.stdin.isatty():
        raise ConfigError("Give a query, or pipe in one a line.")
    return [line.rstrip("\n") for line in io.StringIO(decode(sys.stdin.buffer.read(), errors="replace"), newline=None)]


async def _ranked(project: Project, seed: str, person: str | None, queries: Sequence[str], top: int) -> list[list[str]]:
    from gateway.features.discovery.candidates import candidates_among
    from gateway.features.discovery.finder import finder

    async with open_scene(await _with_remote_tools(project, seed), seed, person) as ctx:
        choice = candidates_among(ctx, [tool for tool in ctx.seed.tools.values() if not tool.unlisted])
        found = await finder(ctx, [*choice.findable, *choice.standing], patient=True)
        return [[match.capability.name for match in await found.search(query, top)] for query in queries]


async def _with_remote_tools(project: Project, seed: str) -> Project:
    """As the gateway last saw them. Only a server that it has never seen is asked."""
    if not (servers := servers_named(project.seeds[seed].settings.tools, project.settings.tools.mcp)):
        return project
    from gateway.features.mcp.inspection import ask_server, last_offers, with_offers

    with open_store(project) as store:
        offers = await store.read(last_offers, project)
    for server in (server for server in servers if not offers[server].tools):
        if isinstance(offer := await ask_server(project, server, SECRETS), str):
            log.warning("The MCP server `%s` cannot be reached, so its tools are left out: %s", server, offer)
        else:
            offers[server] = offer
    return with_offers(project, offers)
