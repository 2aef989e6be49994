"""All that is stored about one person, without other people's words."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python
from sqlalchemy import Table, select
from sqlmodel import col

from gateway.agent.loop.turn import Item
from gateway.core.clock import iso
from gateway.features.registry import metadata
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import AuditEntry, AuditText, CallRow, ConsoleMessage, TurnRow
from gateway.storage.db.transaction import Tx, table_of

Record = dict[str, JsonValue]

WITHHELD = "[holds other people's words]"
_SHAPED = {table_of(table) for table in (TurnRow, CallRow, AuditText, ConsoleMessage)}


def export(tx: Tx, subject: Subject) -> dict[str, object]:
    """Any table with a `person` column is in it, under its own name. Empty parts are left out."""
    plain = (table for table in metadata().sorted_tables if "person" in table.c and table not in _SHAPED)
    typed = col(ConsoleMessage.from_person).is_(True)
    parts = {
        "turns": [_turn(subject, row) for row in _turns(tx, subject.owns(TurnRow.person))],
        "quoted": list(_quoted(tx, subject)),
        "calls": [_call(subject, row) for row in _rows(tx, subject, table_of(CallRow))],
        "audit": _audit(tx, subject),
        "console_messages": list(map(_record, _rows(tx, subject, table_of(ConsoleMessage), typed))),
        **{table.name: list(map(_record, _rows(tx, subject, table))) for table in plain},
    }
    return {"person": subject.key, "ids": subject.ids, "exported_at": iso(tx.now)} | {
        name: rows for name, rows in parts.items() if rows
    }


def _rows(tx: Tx, subject: Subject, table: Table, *conditions: Any) -> list[Mapping[Any, Any]]:
    shown = (column for column in table.c if not column.info.get("secret"))
    theirs = select(*shown).where(table.c.person.in_(subject.ids), *conditions).order_by(*table.primary_key)
    return list(tx.connection.execute(theirs).mappings())


def _turns(tx: Tx, *conditions: Any) -> list[TurnRow]:
    in_order = select(table_of(TurnRow)).order_by(col(TurnRow.created_at), col(TurnRow.position))
    return tx.rows(TurnRow, in_order.where(*conditions))


def _record(row: Mapping[Any, Any]) -> Record:
    def readable(name: str, value: object) -> object:
        return iso(value) if name.rpartition("_")[2] == "at" and isinstance(value, float) else value

    written: Record = to_jsonable_python(
        {name: readable(name, value) for name, value in row.items()}, bytes_mode="base64"
    )
    return written


def _about(row: TurnRow) -> Record:
    return {"turn": row.id, "at": iso(row.created_at), "seed": row.turn.seed, "address": row.turn.address}


def _turn(subject: Subject, row: TurnRow) -> Record:
    def is_others(item: Item) -> bool:
        recalled = item.speakers if item.message["role"] == "tool" else ()
        return any(actor and not subject.is_(actor) for actor in (item.author, *recalled))

    messages = [item.message | {"content": WITHHELD} if is_others(item) else item.message for item in row.turn.items]
    files = [attachment.name for attachment in row.origin.attachments]
    said = {"name": row.turn.requester.name, "request": row.turn.request, "attachments": files, "messages": messages}
    if carried := row.origin.history:
        said["history"] = [item.message for items in carried.turns for item in items]
    return _about(row) | _record({"status": row.status, **said, "outcome": row.outcome})


def _quoted(tx: Tx, subject: Subject) -> Iterator[Record]:
    for row in _turns(tx, ~subject.owns(TurnRow.person), subject.named_in(TurnRow.turn)):
        yield from (
            _about(row) | {"text": item.message["content"]} for item in row.turn.items if subject.is_(item.author)
        )


def _call(subject: Subject, row: Mapping[Any, Any]) -> Record:
    shared = row["result"] and not all(map(subject.is_, row["result"].speakers))
    return _record({**row, "result": WITHHELD} if shared else row)


def _audit(tx: Tx, subject: Subject) -> list[Record]:
    """What they did, and what was said to them. A call's result is under `calls`."""
    chain, texts = table_of(AuditEntry).c, table_of(AuditText).c
    theirs = (texts.seq == chain.seq) & texts.person.in_(subject.ids) & (chain.action != "call.ended")
    entries = select(chain.seq, chain.at, chain.action, chain.seed, chain.actor, chain.details, texts.text)
    entries = entries.outerjoin(table_of(AuditText), theirs).where(
        chain.actor.in_(subject.ids) | texts.seq.is_not(None)
    )
    return list(map(_record, tx.connection.execute(entries.order_by(chain.seq)).mappings()))
