"""The commands about a project's files: `check`, `schema`, `skills` and `import`. They open no database."""

import asyncio
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gateway.config.faults import Faults
from gateway.config.variables import placeholders_in
from seedgate.cli.common import DEFAULT_CONFIG, AsJson, Config, load_project
from seedgate.cli.output import SECRETS, emit, emit_rows

skills = typer.Typer()


def check(
    offline: Annotated[bool, typer.Option("--offline", help="Let tokens and keys be unset, as in CI.")] = False,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Validate the files. Every fault is listed, and each document in `knowledge` that will not be read.

    Example: seedgate check -c gateway.yaml
    """
    try:
        project = load_project(config, offline, checks_models=True)
    except Faults as error:
        if as_json:
            emit({"ok": False, "faults": list(map(str, error.faults)), "warnings": []}, True, "")
        raise
    warnings = list(map(str, project.warnings))
    if any(seed.settings.knowledge for seed in project.seeds.values()):
        from gateway.features.knowledge.status import problems

        warnings += asyncio.run(problems(project))
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    parts = {
        "seeds": project.seeds,
        "accounts": project.accounts,
        "tools": project.code.own,
    }
    summary = " ".join(f"{noun.capitalize()}: {', '.join(names) or 'none'}." for noun, names in parts.items())
    if servers := project.settings.tools.mcp:
        summary += f" MCP servers: {', '.join(servers)}. `seedgate doctor` checks the names of their tools."
    if unset := placeholders_in(*project.secrets):
        summary += f" Before `seedgate run`, set {', '.join(unset)}."
    emit({"ok": True, "faults": [], "warnings": warnings}, as_json, f"No faults. {summary}")


class Kind(StrEnum):
    GATEWAY = "gateway"
    SEED = "seed"


def schema(kind: Annotated[Kind, typer.Argument(help="Which file.")], as_json: AsJson = False) -> None:
    """Print the JSON Schema of gateway.yaml or of a seed, for an editor. It is JSON with or without --json.

    Example: seedgate schema seed > schemas/seed.schema.json
    """
    from gateway.config.json_schema import schema_text

    print(schema_text(kind), end="")


@skills.command("list")
def list_skills(config: Config = None, as_json: AsJson = False) -> None:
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


def import_(
    path: Annotated[Path, typer.Argument(help="An agent.config.json, a preset or a template, or its folder.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE", help="The seed to write. It must be new.")],
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Turn a Wunderland agent into a seed, and list what could not be carried over.

    Example: seedgate import agent.config.json --output seeds/sam.yaml
    """
    from gateway.ops.importer.convert import convert

    draft = convert(path, output, config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None))
    left = [omission._asdict() for omission in draft.omissions]
    listed = [f"  {key}: {reason}" for key, reason in draft.omissions]
    lines = [f"Wrote {output}.", *draft.remarks, "Not carried over:" if left else "All of it is carried over.", *listed]
    emit(
        {"seed": output.stem, "file": str(output), "left_out": left, "remarks": draft.remarks},
        as_json,
        "\n".join(lines),
    )
