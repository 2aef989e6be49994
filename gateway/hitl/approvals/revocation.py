"""Undoing decisions that outlast their cards: flags and admissions."""

from gateway.core.people import Actor
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Admission, Flag
from gateway.storage.db.transaction import Tx


def clear_flag(tx: Tx, by: Actor, seed: str, tool: str) -> bool:
    if cleared := tx.delete(Flag, seed=seed, tool=tool):
        record(tx, "flag.cleared", seed, by.id, tool=tool)
    return bool(cleared)


def revoke_access(tx: Tx, by: Actor, person: str, seed: str | None) -> list[str]:
    """From one seed or from all. Returns those that they could talk to."""
    seeds = [row.seed for row in tx.find(Admission, person=person) if seed in (None, row.seed)]
    for id in seeds:
        tx.delete(Admission, seed=id, person=person)
        record(tx, "access.revoked", id, by.id, person=person)
    return seeds
