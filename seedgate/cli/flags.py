"""`flags`."""

import typer

from gateway.core.clock import iso
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Flag
from gateway.storage.db.transaction import Tx
from seedgate.cli.common import AsJson, Config, load_project, open_store
from seedgate.cli.output import emit, emit_rows

app = typer.Typer()


@app.command("list")
def list_(config: Config = None, as_json: AsJson = False) -> None:
    """List the flagged tools. Each needs approval until it is cleared.

    Example: seedgate flags list
    """
    project = load_project(config)
    with open_store(project) as store:
        flags = store.read_now(lambda tx: tx.find(Flag, "seed tool"))
    rows = [
        {"seed": flag.seed, "tool": flag.tool, "by": project.people.key(flag.flagged_by), "at": iso(flag.flagged_at)}
        for flag in flags
    ]
    emit_rows(rows, as_json, ("seed", "tool", "by", "at"), "No tool is flagged.")


@app.command()
def clear(seed: str, tool: str, config: Config = None, as_json: AsJson = False) -> None:
    """Let a tool's rules apply again.

    Example: seedgate flags clear support refund
    """
    with open_store(load_project(config), writes=True) as store:
        if not store.write_now(_clear_flag, seed, tool):
            raise ActionError(f"`{tool}` is not flagged for `{seed}`. `seedgate flags list` shows what is.")
    emit({"seed": seed, "tool": tool}, as_json, f"`{tool}` is no longer flagged for `{seed}`.")


def _clear_flag(tx: Tx, seed: str, tool: str) -> bool:
    if cleared := tx.delete(Flag, seed=seed, tool=tool):
        record(tx, "flag.cleared", seed, OPERATOR.id, tool=tool)
    return bool(cleared)
