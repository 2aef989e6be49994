"""`tools`."""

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
from gateway.core.errors import ActionError, ConfigError
from gateway.core.people import OPERATOR
from gateway.core.settings import suggest
from gateway.features.builtin_tools.requirements import caveat
from gateway.features.mcp import acceptance
from gateway.features.mcp.inspection import last_offers, with_offers
from seedgate.cli.common import AsJson, AsPerson, Config, load_project, open_context, open_store
from seedgate.cli.output import SECRETS, emit, table

UNSEEN = "the server has listed no tools to the gateway yet. `seedgate doctor` tries it"
UNSEEN_BEHIND_OAUTH = "the server has listed no tools yet. It may do so only after a sign-in. See `seedgate mcp login`"
HELD = "it is new or has changed, and reviewers have not accepted that. See `seedgate approvals list --all`"

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command("list")
def list_(config: Config = None, as_json: AsJson = False) -> None:
    """List the project's own tools, the built-in ones and those of MCP servers, and what each lacks.

    No vendor or MCP server is asked: a server's tools are those that it last listed to the gateway.

    Example: seedgate tools list --json
    """
    project, missing = _with_mcp(load_project(config))
    rows = [*(_row(project, name) for name in project.code.tools), *missing]
    # A reason says what to do, so it is given whole and not in a cell.
    reasons = {row["name"]: row["reason"] for row in rows if row["reason"]}
    names = {reason: [name for name in reasons if reasons[name] == reason] for reason in reasons.values()}
    notes = [f"{', '.join(map(str, tools))}: {reason}." for reason, tools in names.items()]
    cells = [row | {"seeds": " ".join(_seeds(project, str(row["name"])))} for row in rows]
    cells.sort(key=lambda row: (row["source"] == "built-in", not row["seeds"]))  # or some thirty would bury their own
    emit(rows, as_json, "\n".join([table(cells, ("name", "source", "available", "seeds")), "", *notes]).strip())


@app.command()
def reconsider(server: str, config: Config = None, as_json: AsJson = False) -> None:
    """Ask the reviewers again about an MCP server's changed tools that they refused.

    Example: seedgate tools reconsider git
    """
    project = load_project(config)
    if server not in project.settings.tools.mcp:
        raise ActionError(
            f"There is no MCP server `{server}`. {suggest(server, project.settings.tools.mcp, 'servers')}"
        )
    with open_store(project, writes=True) as store:
        names = store.write_now(acceptance.reconsider, server, OPERATOR)
    text = f"The gateway will ask again about {', '.join(names)}." if names else f"No tool of {server} was refused."
    emit({"server": server, "tools": names}, as_json, text)


def _with_mcp(project: Project) -> tuple[Project, list[dict[str, object]]]:
    """Also gives a row for each tool that is held back, and for each server that has listed no tools yet."""
    if not project.settings.tools.mcp:
        return project, []
    with open_store(project) as store:
        offers = store.read_now(last_offers, project)
    why = {name: UNSEEN_BEHIND_OAUTH if server.auth else UNSEEN for name, server in project.settings.tools.mcp.items()}
    unseen = [_missing_row(f"{server}_*", why[server]) for server, offer in offers.items() if not offer.sources]
    held = [_missing_row(name, HELD) for offer in offers.values() for name in offer.sources if name not in offer.tools]
    return with_offers(project, offers), held + unseen


def _missing_row(name: str, reason: str) -> dict[str, object]:
    return {"name": name, "available": False, "reason": reason, "source": "mcp", "seeds": []}


def _row(project: Project, name: str) -> dict[str, object]:
    lack = project.code.lacking.get(name)
    return {
        "name": name,
        "available": not lack,
        "reason": lack or caveat(project, name),
        "source": "mcp" if name in project.code.remote else "built-in" if name in project.code.built_ins else "module",
        "seeds": _seeds(project, name),
    }


def _seeds(project: Project, name: str) -> list[str]:
    return [seed.id for seed in project.seeds.values() if name in seed.tools]


@app.command()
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
    from gateway.features.discovery.capabilities import candidates_among
    from gateway.features.discovery.finder import finder

    async with open_context(await _with_remote_tools(project, seed), seed, person) as ctx:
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
