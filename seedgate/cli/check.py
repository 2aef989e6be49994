"""`check`."""

import sys

from gateway.config.faults import Faults
from seedgate.cli.common import AsJson, Config, load_project
from seedgate.cli.output import emit


def check(config: Config = None, as_json: AsJson = False) -> None:
    """Validate the files, offline. Every fault is listed.

    Example: seedgate check -c gateway.yaml
    """
    try:
        project = load_project(config)
    except Faults as error:
        if as_json:
            emit({"ok": False, "faults": list(map(str, error.faults)), "warnings": []}, True, "")
        raise
    for warning in project.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    parts = {
        "seeds": project.seeds,
        "accounts": project.accounts,
        "tools": project.code.own,
    }
    summary = " ".join(f"{noun.capitalize()}: {', '.join(names) or 'none'}." for noun, names in parts.items())
    emit({"ok": True, "faults": [], "warnings": list(map(str, project.warnings))}, as_json, f"No faults. {summary}")
