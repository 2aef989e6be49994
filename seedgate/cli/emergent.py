"""`emergent`."""

import asyncio
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from pydantic import JsonValue

from gateway.config.project import Project
from gateway.core.errors import ActionError, ConfigError
from gateway.core.people import OPERATOR
from gateway.core.settings import suggest
from gateway.core.text import visible
from gateway.core.yaml_text import dump_yaml
from gateway.features.forge import lifecycle, packages, records
from gateway.features.forge.lifecycle import Rejected, ask_to_share
from gateway.features.forge.records import Forged, history_of
from gateway.storage.db.transaction import Tx
from seedgate.cli.common import AsJson, Config, load_project, open_context, open_store
from seedgate.cli.output import SECRETS, emit, emit_rows

app = typer.Typer()

Name = Annotated[str, typer.Argument(metavar="TOOL", help="Its id or its name.")]
SeedId = Annotated[str | None, typer.Option("--seed", envvar="WUNDERLAND_SEED_ID", help="By default, any seed.")]


class Tier(StrEnum):
    SESSION = "session"
    AGENT = "agent"
    SHARED = "shared"


class Format(StrEnum):
    YAML = "yaml"
    JSON = "json"


@app.command("list")
def list_(
    seed: SeedId = None,
    tier: Annotated[Tier | None, typer.Option("--tier", "--scope", case_sensitive=False)] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """List the forged tools, with the shared ones and those that are no longer active.

    Example: seedgate emergent list --seed support --tier agent
    """
    project = _project(config, seed)
    with open_store(project) as store:
        rows = store.read_now(lambda tx: [records.summary(tx, each) for each in records.listed(tx, seed)])
    columns = ("id", "name", "seed", "scope", "active", "mode", "uses", "confidence")
    emit_rows((row for row in rows if tier in (None, row["scope"])), as_json, columns, "There are no forged tools.")


@app.command()
def inspect(name: Name, seed: SeedId = None, config: Config = None, as_json: AsJson = False) -> None:
    """Show a tool's source or its hash, its verdicts and its use.

    Example: seedgate emergent inspect parse_invoice --seed support
    """
    with open_store(_project(config, seed)) as store:
        tool = store.read_now(_named, name, seed)
        facts = store.read_now(records.summary, tool) | {"source": tool.row.origin} | tool.definition.written()
    facts |= {"judgeVerdicts": list(tool.row.verdicts), "usageStats": tool.usage}
    emit(facts, as_json, dump_yaml(facts).rstrip())


@app.command()
def export(
    name: Name,
    seed: SeedId = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, NAME.emergent-tool.yaml.")] = None,
    format: Annotated[Format | None, typer.Option(case_sensitive=False, help="By default, as the file ends.")] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Write a tool as a package.

    Example: seedgate emergent export parse_invoice --seed support --output invoice.yaml
    """
    with open_store(_project(config, seed)) as store:
        tool, now = store.read_now(lambda tx: (_named(tx, name, seed), tx.now))
    format = format or (Format.JSON if output and output.suffix.lower() == ".json" else Format.YAML)
    output = output or Path(f"{tool.row.name}.emergent-tool.{format}")
    try:
        text = packages.write_package(packages.package_of(tool, now), as_json=format is Format.JSON)
        output.write_text(text, encoding="utf-8")
    except OSError as error:
        raise ActionError(f"{output} cannot be written: {error.strerror}.") from None
    for warning in (warnings := packages.warnings(tool.definition)):
        print(f"warning: {visible(warning)}", file=sys.stderr)
    emit({"id": tool.row.id, "file": str(output), "warnings": warnings}, as_json, f"Wrote {output}.")


@app.command("import")
def import_(file: Path, seed: SeedId = None, config: Config = None, as_json: AsJson = False) -> None:
    """Test and judge the tool in a package, and give it to a seed. With one seed that forges, --seed is optional.

    Example: seedgate emergent import invoice.yaml --seed billing
    """
    from gateway.features.forge.registration import adopt

    project = _project(config, seed)
    forging = [id for id, each in project.seeds.items() if each.settings.emergent and seed in (None, id)]
    if len(forging) != 1:
        raise ConfigError("Name a seed that has `emergent` on, with --seed.")

    async def bring() -> dict[str, JsonValue]:
        package = packages.read_package(file, SECRETS)
        async with open_context(project, forging[0]) as ctx:
            return await ctx.runtime.store.read(records.summary, await adopt(ctx, package))

    try:
        row = asyncio.run(bring())
    except packages.BadPackage as error:
        raise ConfigError(visible(f"{file} cannot be imported: {error}.")) from None
    except Rejected as error:
        raise ActionError(visible(f"{file} was not imported. {error}")) from None
    emit(row, as_json, f"`{row['name']}` now belongs to {row['seed']}, as {row['id']}.")


@app.command()
def promote(name: Name, seed: SeedId = None, config: Config = None, as_json: AsJson = False) -> None:
    """Ask the seed's reviewers to share a tool with all seeds. It is shared once they approve.

    Example: seedgate emergent promote parse_invoice --seed support
    """
    project = _project(config, seed)
    with open_store(project, writes=True) as store:
        try:
            card = store.write_now(lambda tx: ask_to_share(tx, project, _named(tx, name, seed), OPERATOR))
        except Rejected as error:
            raise ActionError(f"`{name}` cannot be shared. {error}") from None
    text = f"The reviewers have been asked. `seedgate approvals show {card.id}` shows what they see."
    emit({"id": card.subject, "name": card.tool, "approval": card.id}, as_json, text)


@app.command()
def demote(name: Name, seed: SeedId = None, config: Config = None, as_json: AsJson = False) -> None:
    """Take a tool out of use, wherever it reaches. Its record stays.

    Example: seedgate emergent demote parse_invoice --seed support
    """
    project = _project(config, seed)

    def stop(tx: Tx) -> str:
        if not (tool := _named(tx, name, seed)).row.active:
            raise ActionError(f"`{name}` is demoted already.")
        lifecycle.demote(tx, project, tool, OPERATOR)
        return tool.row.id

    with open_store(project, writes=True) as store:
        emit({"id": store.write_now(stop), "active": False}, as_json, f"`{name}` is no longer active.")


@app.command()
def audit(name: Name, seed: SeedId = None, config: Config = None, as_json: AsJson = False) -> None:
    """List what has happened to a tool, from the audit chain.

    Example: seedgate emergent audit parse_invoice --seed support --json
    """
    with open_store(_project(config, seed)) as store:
        events = history_of(store, store.read_now(_named, name, seed))
    emit_rows(events, as_json, ("id", "timestamp", "eventType", "data"), "The chain has no entries about it.")


def _project(config: Path | None, seed: str | None) -> Project:
    project = load_project(config)
    if seed:
        project.seed(seed)
    return project


def _named(tx: Tx, name: str, seed: str | None) -> Forged:
    """Of several with one name, an active one is meant, or else the newest."""
    tools = records.listed(tx, seed)
    found = [each for each in tools if name in (each.row.id, each.row.name)]
    if not found:
        hint = suggest(name, {each.row.name for each in tools}, "forged tools")
        raise ActionError(f"There is no forged tool `{name}`. {hint}")
    active = [each for each in found if records.is_active(tx, each)]
    if len(active) > 1:
        ids = ", ".join(f"{each.row.id} ({each.row.seed}, {each.scope})" for each in active)
        raise ActionError(f"Several tools are called `{name}`. Give one of their ids: {ids}.")
    return (active or found)[-1]
