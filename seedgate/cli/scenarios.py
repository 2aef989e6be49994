"""`test`."""

import contextlib
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from gateway.app.scenarios import reports
from gateway.app.scenarios.files import ScenarioFile, read_scenarios
from gateway.app.scenarios.recording import scenario_of
from gateway.app.scenarios.reports import Report
from gateway.app.scenarios.runner import Runner
from gateway.config.project import Project
from gateway.core.errors import ActionError, ConfigError
from gateway.core.jobs import run_in_own_loop
from gateway.features.mcp.inspection import last_offers
from seedgate.cli.common import AsJson, Config, clock, load_project, open_store
from seedgate.cli.output import SECRETS, emit, say


def test(
    paths: Annotated[list[Path] | None, typer.Argument(help="Files or folders. By default, tests/.")] = None,
    repeat: Annotated[int | None, typer.Option(metavar="N", min=1, help="Run each N times, for a pass rate.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a JUnit report.")] = None,
    turn: Annotated[str | None, typer.Option("--from", metavar="TURN", help="Print a real turn as a scenario.")] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Run scenarios through the real loop and guard. It needs no token, and runs only the tools listed as `real`.

    Example: seedgate test tests/large-refund.yaml
    """
    project = load_project(config, offline=True, checks_models=turn is None)
    if turn is not None:
        if paths or repeat or junit:
            raise ConfigError("--from only prints a scenario. To save it, add `> tests/NAME.yaml`.")
        _print_scenario(project, turn.strip(), as_json)
        return
    files = read_scenarios(project, paths or [])
    logging.getLogger("gateway").setLevel(logging.WARNING)
    os.environ.update(project.variables)  # litellm and real tools look there for their keys
    results = run_in_own_loop(_run(project, files, repeat or 1, quiet=as_json))
    emit([result.as_json(with_rates=bool(repeat)) for result in results], as_json, reports.summary(results))
    if junit:
        _write(junit, reports.junit(results))
    if any(result.failed for result in results):
        raise typer.Exit(1)


def _print_scenario(project: Project, turn: str, as_json: bool) -> None:
    with open_store(project) as store:
        text = SECRETS.mask(store.read_now(scenario_of, project, turn))
    if as_json:
        emit({"scenario": text}, True, "")
    else:
        sys.stdout.write(text)  # as it is, since YAML has escaped what a terminal would obey


async def _run(project: Project, files: Sequence[ScenarioFile], times: int, quiet: bool) -> list[Report]:
    listed, results = {}, []
    if project.settings.tools.mcp:
        with open_store(project) as store:
            listed = store.read_now(last_offers, project)
    async with contextlib.aclosing(Runner(project, listed, SECRETS, clock())) as runner:
        for file in files:
            with contextlib.redirect_stdout(sys.stderr):  # a real tool may print
                results.append(Report(file.name, [await runner.run(file) for _ in range(times)]))
            if not quiet:
                say(results[-1].as_text())
    return results


def _write(file: Path, report: bytes) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(report)
    except OSError as error:
        raise ActionError(f"{file} cannot be written: {error.strerror}.") from None
