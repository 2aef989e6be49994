"""`usage`."""

import contextlib
from datetime import date
from typing import Annotated

import typer

from gateway.config.project import Project
from gateway.core.clock import parse_duration
from gateway.core.errors import ConfigError
from gateway.core.settings import suggest
from gateway.features.usage import ledger
from gateway.features.usage.caps import dollars
from gateway.features.usage.tables import GROUPS
from seedgate.cli.common import AsJson, Config, clock, load_project, open_store
from seedgate.cli.output import emit_csv, emit_rows

By = Annotated[
    list[str] | None,
    typer.Option(metavar="GROUP", help=f"One or more of {', '.join(GROUPS)}. By default, seed."),
]
Since = Annotated[
    str | None, typer.Option(metavar="WHEN", help="today, a date such as 2027-01-31, or a duration such as 7d.")
]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")]


def usage(
    by: By = None, since: Since = None, config: Config = None, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Show the tokens and dollars that models have used.

    \b
    Example:
      seedgate usage --by seed,day --since 7d --csv
    """
    if as_json and as_csv:
        raise ConfigError("Choose one of --json and --csv.")
    groups, project = _groups(by or ["seed"]), load_project(config)
    start = None if since is None else _start(project, since)
    with open_store(project) as store:
        rows = store.read_now(ledger.totals, project, groups, start)
    if as_csv:
        emit_csv(rows, (*groups, *ledger.FIGURES))
    else:
        columns = (*groups, "calls", "prompt_tokens", "cached", "completion_tokens", "total_tokens", "cost")
        shown = rows if as_json else [row | {"cached": _cached(row), "cost": _cost(row)} for row in rows]
        emit_rows(
            shown, as_json, columns, "No model has been called in that time." if since else "No model has been called."
        )


def _groups(written: list[str]) -> list[str]:
    groups = list(dict.fromkeys(word.strip().lower() for each in written for word in each.split(",")))
    for group in groups:
        if group not in GROUPS:
            raise ConfigError(f"Usage cannot be grouped by `{group}`. {suggest(group, GROUPS, 'groups')}")
    return groups


def _start(project: Project, since: str) -> date | float:
    if since.strip().lower() == "today":
        return project.local_time(clock().now()).date()
    with contextlib.suppress(ValueError):
        return date.fromisoformat(since.strip())
    with contextlib.suppress(ValueError):
        return clock().now() - parse_duration(since)
    raise ConfigError(
        f"--since: `{since}` is not a time. Write today, a date such as 2027-01-31, or a duration such as 7d."
    )


def _cached(row: ledger.Totals) -> str:
    return f"{int(row['cached_tokens'] or 0) / int(row['prompt_tokens'] or 1):.0%}"


def _cost(row: ledger.Totals) -> str:
    if not isinstance(usd := row["cost_usd"], float):
        return "unknown"
    return f"{dollars(usd)} + unknown" if row["unpriced_calls"] else dollars(usd)
