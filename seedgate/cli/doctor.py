"""`doctor`."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from seedgate.cli.common import AsJson, Config, load_project
from seedgate.cli.output import SECRETS, emit

if TYPE_CHECKING:
    from gateway.ops.doctor.checks import Outcome

Seconds = Annotated[int, typer.Option("--timeout", min=1, max=3600, help="Seconds to wait for each answer.")]


def doctor(config: Config = None, timeout: Seconds = 30, as_json: AsJson = False) -> None:
    """Try the tokens, channels, models, servers and database, and say how to fix each failure.

    It posts nothing, and may run beside the gateway. Each model is asked one short question.

    Example: seedgate doctor --timeout 10
    """
    from gateway.ops.doctor.diagnose import examine

    project = load_project(config, checks_models=True)
    os.environ.update(project.variables)  # litellm looks there for its keys
    logging.disable(logging.WARNING)  # the report says it all
    try:
        outcomes = asyncio.run(examine(project, SECRETS, timeout))
    finally:
        logging.disable(logging.NOTSET)
    is_well = all(outcome.status != "failed" for outcome in outcomes)
    emit({"ok": is_well, "checks": [outcome._asdict() for outcome in outcomes]}, as_json, _report(outcomes))
    if not is_well:
        raise typer.Exit(1)


def _report(outcomes: Sequence["Outcome"]) -> str:
    lines = [f"{each.status.replace('failed', 'FAILED'):8} {each.subject}: {each.detail}" for each in outcomes]
    counts = Counter(outcome.status for outcome in outcomes)
    return "\n".join([*lines, "", ", ".join(f"{status}: {count}" for status, count in sorted(counts.items()))])
