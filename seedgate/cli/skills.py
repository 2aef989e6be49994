"""`skills`."""

import typer

from seedgate.cli.common import AsJson, Config, load_project
from seedgate.cli.output import SECRETS, emit_rows

app = typer.Typer()


@app.command("list")
def list_(config: Config = None, as_json: AsJson = False) -> None:
    """List every skill, and what it lacks on this machine.

    Example: seedgate skills list --json
    """
    rows = [
        {
            "name": skill.name,
            "description": SECRETS.mask(skill.description),
            "eligible": not skill.reason,
            "reason": skill.reason,
            "command": skill.command,
            "for_model": skill.for_model,
            "file": str(skill.file),
        }
        for skill in load_project(config).code.skills.values()
    ]
    columns = ("name", "command", "eligible", "reason", "description")
    emit_rows(rows, as_json, columns, "There are no skills. Name their folders under `skills` in gateway.yaml.")
