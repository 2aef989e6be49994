"""The transactions of a forged tool's life. Each has its entry in the audit chain."""

from collections.abc import Mapping

from pydantic import JsonValue
from sqlalchemy import exists, func
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.features.forge import records
from gateway.features.forge.definition import Definition, Redacted
from gateway.features.forge.records import Forged
from gateway.features.forge.tables import ForgedTool
from gateway.hitl.approvals import records as approvals
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.batches import BatchUpdate, deleting, for_each
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Approval, Status, TurnRow
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue.turns import OPEN

MOST_VERDICTS = 10


class Rejected(Exception):
    """A refusal to forge a tool.

    The text says why, to the model or to the operator. `verdict` is the judge's, if it came to that.
    """

    def __init__(self, why: str, verdict: Mapping[str, JsonValue] | None = None) -> None:
        super().__init__(why)
        self.verdict = verdict


def note(tx: Tx, event: str, tool: ForgedTool, actor: str | None, /, **details: object) -> None:
    record(tx, f"forge.{event}", tool.seed, actor, tool=tool.id, name=tool.name, **details)


def reject(tx: Tx, seed: str, person: str, definition: Definition, why: str) -> None:
    record(tx, "forge.reject", seed, person, PersonalText(person, why), name=definition.name, digest=definition.digest)


def register(tx: Tx, prefix: str, definition: Definition, **columns: object) -> Forged:
    id = f"{prefix}_{int(tx.now * 1000)}_{new_id(6)}"
    tx.insert(ForgedTool, id=id, name=definition.name, definition=definition.written(), created_at=tx.now, **columns)
    tool = records.by_id(tx, id)
    assert tool
    code = definition.redacted.implementation
    facts = {"digest": definition.digest, "code_hash": code.code_hash if isinstance(code, Redacted) else None}
    note(tx, "register", tool.row, tool.row.person, scope=tool.scope, untrusted=tool.row.untrusted, **facts)
    return tool


def remove(tx: Tx, tool: Forged, event: str) -> None:
    tx.delete(ForgedTool, id=tool.row.id)
    note(tx, event, tool.row, None)


def count_use(tx: Tx, id: str, seed: str, person: str, succeeded: bool, seconds: float) -> Forged | None:
    if not (row := tx.get(ForgedTool, id=id)):
        return None
    counts = {"uses": row.uses + 1, "successes": row.successes + succeeded, "seconds": row.seconds + seconds}
    tx.update(ForgedTool, {"id": id}, **counts, last_used_at=tx.now)
    note(tx, "use", row, person, success=succeeded, used_by=seed)
    return records.by_id(tx, id)


def add_review(tx: Tx, tool: Forged, verdict: dict[str, JsonValue]) -> None:
    """The verdict at its creation is always kept, and of the later ones the newest."""
    first, *later = tool.row.verdicts
    tx.update(ForgedTool, {"id": tool.row.id}, verdicts=[first, *[*later, verdict][1 - MOST_VERDICTS :]])
    note(tx, "review", tool.row, None, approved=verdict["approved"], confidence=verdict["confidence"])


def give_to_seed(tx: Tx, tool: Forged) -> None:
    tx.update(ForgedTool, {"id": tool.row.id}, conversation=None)
    note(tx, "promote", tool.row, None, to="agent")


def demote(tx: Tx, project: Project, tool: Forged, by: Actor) -> None:
    if tool.sharing == Status.PENDING:
        approvals.close(tx, project, tx.one(Approval, id=tool.row.share), Status.CANCELLED, by)
    tx.update(ForgedTool, {"id": tool.row.id}, active=False)
    note(tx, "demote", tool.row, by.id, scope=tool.scope)


def erase(subject: Subject, project: Project, now: float) -> list[BatchUpdate]:
    return [for_each(ForgedTool, subject.owns(ForgedTool.person), _remove_tool)]


def tools_in_use(tx: Tx, subject: Subject) -> list[str]:
    """The tools that erasure keeps, since a whole seed has come to rely on them."""
    return [row.id for row in tx.find(ForgedTool, "created_at", person=subject.ids)]


def _remove_tool(tx: Tx, row: ForgedTool) -> bool:
    tool = records.by_id(tx, row.id)
    if not tool or (row.active and tool.scope != "session"):
        return False
    remove(tx, tool, "erase")
    return True


def expire(before: float) -> BatchUpdate:
    """Idle session tools."""
    busy = exists().where(col(TurnRow.status).in_(OPEN), col(TurnRow.conversation) == ForgedTool.conversation)
    offered = exists().where(
        col(Approval.id) == ForgedTool.share, col(Approval.status).in_((Status.PENDING, Status.APPROVED))
    )
    unused = func.coalesce(ForgedTool.last_used_at, ForgedTool.created_at) < before
    return deleting(ForgedTool, col(ForgedTool.conversation).is_not(None) & unused & ~busy & ~offered)
