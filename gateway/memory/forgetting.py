"""Removing memories and summaries. Each index drops them when it next looks, and none of its files holds text."""

import json
from collections.abc import Collection

from sqlalchemy import ColumnElement, Text, delete, type_coerce
from sqlmodel import col

from gateway.audit.chain import record
from gateway.basics.people import Actor
from gateway.retrieval import entries
from gateway.store.tables.memories import MemoryRow, Summary
from gateway.store.transaction import Tx


def forget(tx: Tx, actor: Actor, seed: str, id: str) -> bool:
    if gone := entries.remove(tx, MemoryRow, col(MemoryRow.seed) == seed, col(MemoryRow.id) == id):
        record(tx, "memory.forgotten", seed, actor.id, memory=id)
    return bool(gone)


def memories_of(tx: Tx, ids: Collection[str]) -> list[MemoryRow]:
    """Those that were kept in the turns of the person who has these account ids."""
    return tx.find(MemoryRow, "created_at", person=tuple(ids))


def erase_person(tx: Tx, ids: Collection[str]) -> int:
    """Their memories, and every summary that holds their words, which is then made again from the turns that remain."""
    summaries = sum(_drop_summaries(tx, _heard(id)) for id in ids)
    return summaries + entries.remove(tx, MemoryRow, col(MemoryRow.person).in_(ids))


def erase_before(tx: Tx, moment: float) -> int:
    summaries = _drop_summaries(tx, col(Summary.since) < moment)
    return summaries + entries.remove(tx, MemoryRow, col(MemoryRow.created_at) < moment)


def _heard(id: str) -> ColumnElement[bool]:
    return type_coerce(Summary.speakers, Text).contains(f'"id":{json.dumps(id, ensure_ascii=False)}', autoescape=True)


def _drop_summaries(tx: Tx, condition: ColumnElement[bool]) -> int:
    return tx.connection.execute(delete(Summary).where(condition)).rowcount
