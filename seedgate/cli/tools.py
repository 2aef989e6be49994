"""`tools`."""

import typer

from gateway.config.project import Project
from gateway.toolkit.tools import caveat
from seedgate.cli import tools_search
from seedgate.cli.common import AsJson, Config, load_project
from seedgate.cli.output import emit, table

app = typer.Typer(name="tools", help="List and search the tools.")
app.command()(tools_search.search)


@app.command("list")
def list_(config: Config = None, as_json: AsJson = False) -> None:
    """List the project's own tools and the built-in ones, and what each lacks. No vendor or MCP server is asked.

    Example: seedgate tools list --json
    """
    project = load_project(config)
    rows = [_row(project, name) for name in project.code.tools]
    # A reason says what to do, so it is given whole and not in a cell.
    reasons = {row["name"]: row["reason"] for row in rows if row["reason"]}
    names = {reason: [name for name in reasons if reasons[name] == reason] for reason in reasons.values()}
    notes = [f"{', '.join(map(str, tools))}: {reason}." for reason, tools in names.items()]
    cells = [row | {"seeds": " ".join(_seeds(project, str(row["name"])))} for row in rows]
    emit(rows, as_json, "\n".join([table(cells, ("name", "source", "available", "seeds")), "", *notes]).strip())


def _row(project: Project, name: str) -> dict[str, object]:
    lack = project.code.lacking.get(name)
    return {
        "name": name,
        "available": not lack,
        "reason": lack or caveat(project, name),
        "source": "built-in" if name in project.code.built_ins else "module",
        "seeds": _seeds(project, name),
    }


def _seeds(project: Project, name: str) -> list[str]:
    return [seed.id for seed in project.seeds.values() if name in seed.tools]
