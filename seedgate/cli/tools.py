"""`tools`."""

import typer

from gateway.config.project import Project
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.core.settings import suggest
from gateway.features.builtin_tools.requirements import caveat
from gateway.features.mcp import acceptance
from gateway.features.mcp.inspection import last_offers, with_offers
from seedgate.cli import tools_search
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import emit, table

UNSEEN = "the server has listed no tools to the gateway yet. `seedgate doctor` tries it"
HELD = "it is new or has changed, and reviewers have not accepted that. See `seedgate approvals list --all`"

app = typer.Typer()
app.command()(tools_search.search)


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
    unseen = [_missing_row(f"{server}_*", UNSEEN) for server, offer in offers.items() if not offer.sources]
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
