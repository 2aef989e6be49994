"""Removing a memory. Each index drops it when it next looks, and none of its files holds text."""

from sqlmodel import col

from gateway.audit.chain import record
from gateway.basics.people import Actor
from gateway.retrieval import entries
from gateway.store.tables.memories import MemoryRow
from gateway.store.transaction import Tx


def forget(tx: Tx, actor: Actor, seed: str, id: str) -> bool:
    if gone := entries.remove(tx, MemoryRow, col(MemoryRow.seed) == seed, col(MemoryRow.id) == id):
        record(tx, "memory.forgotten", seed, actor.id, memory=id)
    return bool(gone)
