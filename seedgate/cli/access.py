"""`access` and `flags`: who reviewers have let in, and which tools they have held back."""

from typing import Annotated

import typer

from gateway.core.clock import iso
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.hitl.approvals.approvers import owner
from gateway.pipeline.inbound.pairing import unpair
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Admission, Flag
from gateway.storage.db.transaction import Tx
from seedgate.cli.common import AsJson, Config, actor_named, load_project, open_store
from seedgate.cli.output import emit, emit_rows

access = typer.Typer()
flags = typer.Typer()


@access.command("list")
def list_access(config: Config = None, as_json: AsJson = False) -> None:
    """List the owner, and the strangers who were let in.

    Example: seedgate access list
    """
    project = load_project(config)
    with open_store(project) as store:
        admitted, paired = store.read_now(lambda tx: (tx.find(Admission, "admitted_at"), owner(tx, project)))
    rows = [{"person": paired, "name": "the owner", "seed": None, "since": None}] if paired else []
    rows += [{"person": a.person, "name": a.name, "seed": a.seed, "since": iso(a.admitted_at)} for a in admitted]
    emit_rows(rows, as_json, ("person", "name", "seed", "since"), "Nobody has been let in.")


@access.command()
def revoke(
    person: Annotated[str, typer.Argument(help="As `access list` shows them.")],
    seed: Annotated[str | None, typer.Option(help="Only from this seed.")] = None,
    config: Config = None,
    as_json: AsJson = False,
) -> None:
    """Take back someone's access. If they are the owner, the next `run` prints a new code.

    Example: seedgate access revoke telegram:user:501
    """
    project = load_project(config)
    id = actor_named(project, person).id
    with open_store(project, writes=True) as store:
        seeds = store.write_now(_revoke_access, id, seed)
        was_owner = seed is None and store.write_now(unpair, OPERATOR, id)
    if not (seeds or was_owner):
        raise ActionError(f"{id} is not in `seedgate access list`. Access that the config gives is removed there.")
    emit({"person": id, "seeds": seeds, "owner": was_owner}, as_json, f"The access of {id} is revoked.")


def _revoke_access(tx: Tx, person: str, seed: str | None) -> list[str]:
    """From one seed or from all. Returns those that they could talk to."""
    seeds = [row.seed for row in tx.find(Admission, person=person) if seed in (None, row.seed)]
    for id in seeds:
        tx.delete(Admission, seed=id, person=person)
        record(tx, "access.revoked", id, OPERATOR.id, person=person)
    return seeds


@flags.command("list")
def list_flags(config: Config = None, as_json: AsJson = False) -> None:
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


@flags.command()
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
