"""Finding forged tools. A scope is never stored: it follows from the tool's conversation and from its card."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import JsonValue
from sqlalchemy import ColumnElement, bindparam, func, or_, select
from sqlmodel import col

from gateway.core.clock import iso
from gateway.features.forge.definition import Definition
from gateway.features.forge.tables import ForgedTool
from gateway.storage.audit.query import Entry, Filter, entries
from gateway.storage.db.store import Store
from gateway.storage.db.tables import Approval, Conversation, Status
from gateway.storage.db.transaction import Tx, as_instance, table_of
from gateway.storage.queue.leases import is_alive

Scope = Literal["session", "agent", "shared"]
SCOPES: tuple[Scope, ...] = ("session", "agent", "shared")
_DECISIONS = {"approval.approved": "promote", "approval.denied": "share.denied", "approval.expired": "share.expired"}


@dataclass(frozen=True)
class Forged:
    """A forged tool with its standing.

    `sharing` is the status of its card, if it has one. A session tool has `ended` once `/new` was said.
    """

    row: ForgedTool
    definition: Definition
    sharing: str | None
    ended: bool

    @property
    def scope(self) -> Scope:
        if self.sharing == Status.APPROVED:
            return "shared"
        return "session" if self.row.conversation else "agent"

    @property
    def reach(self) -> int:
        return SCOPES.index(self.scope)

    @property
    def untrusted(self) -> bool:
        """Whether outside content may have shaped it, and no person has read it since."""
        return self.row.untrusted and self.scope != "shared"

    @property
    def confidence(self) -> float:
        row = self.row
        if not row.active:
            return 0
        judged = row.verdicts[0]["confidence"]
        return row.successes / row.uses if row.uses else judged if isinstance(judged, int | float) else 0

    @property
    def usage(self) -> dict[str, JsonValue]:
        row = self.row
        return {
            "totalUses": row.uses,
            "successCount": row.successes,
            "failureCount": row.uses - row.successes,
            "avgExecutionTimeMs": round(1000 * row.seconds / row.uses, 1) if row.uses else 0,
            "lastUsedAt": iso(row.last_used_at) if row.last_used_at else None,
            "confidenceScore": self.confidence,
        }


_SELECT = (
    select(
        table_of(ForgedTool),
        col(Approval.status).label("sharing"),
        func.coalesce(Conversation.cleared, -1).label("cleared"),
    )
    .outerjoin(Approval, col(Approval.id) == ForgedTool.share)
    .outerjoin(Conversation, col(Conversation.id) == ForgedTool.conversation)
    .order_by(col(ForgedTool.created_at), col(ForgedTool.id))
)
_OF_SEED = col(ForgedTool.seed) == bindparam("seed")
_OFFERED_TO_ALL = col(ForgedTool.share) > ""  # unlike IS NOT NULL, this uses the index
_NEARBY = _SELECT.where(
    col(ForgedTool.active),
    or_(
        _OF_SEED & (col(ForgedTool.conversation) == bindparam("conversation")),
        _OF_SEED & col(ForgedTool.conversation).is_(None),
        _OFFERED_TO_ALL,
    ),
)


def _forged(row: Any) -> Forged:
    ended = row.cleared >= row.position and row.sharing != Status.APPROVED
    return Forged(as_instance(ForgedTool, row._asdict()), Definition.model_validate(row.definition), row.sharing, ended)


def _where(tx: Tx, *conditions: ColumnElement[bool]) -> list[Forged]:
    return [_forged(row) for row in tx.connection.execute(_SELECT.where(*conditions))]


def by_id(tx: Tx, id: str) -> Forged | None:
    return next(iter(_where(tx, col(ForgedTool.id) == id)), None)


def of_conversation(tx: Tx, seed: str, conversation: str | None) -> list[Forged]:
    """With None, the tools that belong to the seed as a whole. Ended and demoted ones are among them."""
    return _where(tx, col(ForgedTool.seed) == seed, col(ForgedTool.conversation) == conversation)


def offered_to_all(tx: Tx) -> list[Forged]:
    """The tools that are shared, or wait to be."""
    found = _where(tx, _OFFERED_TO_ALL, col(ForgedTool.active).is_(True))
    return [each for each in found if each.sharing in (Status.PENDING, Status.APPROVED)]


def in_reach(tx: Tx, seed: str, conversation: str, tenant: str | None) -> list[Forged]:
    """The tools that a conversation has a right to, the oldest first. One forged for a tenant stays with it."""

    def reaches(tool: Forged) -> bool:
        row = tool.row
        own = row.seed == seed and row.conversation in (None, conversation) and row.tenant in (None, tenant)
        return tool.scope == "shared" or (own and not tool.ended)

    nearby = tx.connection.execute(_NEARBY, {"seed": seed, "conversation": conversation})
    return list(filter(reaches, map(_forged, nearby)))


def narrower_step(tx: Tx, tool: Forged, scope: Scope) -> str | None:
    """A forged tool that this one calls, and that would not be with it in that scope."""
    called, row = {step.tool for step in tool.definition.steps}, tool.row
    nearby = in_reach(tx, row.seed, row.conversation or "", row.tenant)
    return next(
        (each.row.name for each in nearby if each.row.name in called and each.reach < SCOPES.index(scope)), None
    )


def listed(tx: Tx, seed: str | None = None) -> list[Forged]:
    """For people: every tool that has not ended, or else one seed's own and the shared ones."""
    found = _where(tx, or_(col(ForgedTool.seed) == seed, _OFFERED_TO_ALL)) if seed else _where(tx)
    return [each for each in found if not each.ended and (seed in (None, each.row.seed) or each.scope == "shared")]


def is_active(tx: Tx, tool: Forged, process: str | None = None) -> bool:
    """A tool whose source is not stored lasts only as long as the process that forged it. `process` is the asker's."""
    holder = tool.row.holder
    return tool.row.active and not tool.ended and (holder in (None, process) or is_alive(tx, holder))


def summary(tx: Tx, tool: Forged) -> dict[str, JsonValue]:
    """A row of a list."""
    row = tool.row
    return {
        "id": row.id,
        "name": row.name,
        "seed": row.seed,
        "scope": tool.scope,
        "active": is_active(tx, tool),
        "mode": tool.definition.implementation.mode,
        "description": tool.definition.description,
        "untrusted": tool.untrusted,
        "uses": row.uses,
        "confidence": round(tool.confidence, 3),
        "created_at": iso(row.created_at),
    }


def history_of(store: Store, tool: Forged) -> list[Entry]:
    """Sharing is recorded as its card's decision, so those entries are among them."""
    row = tool.row
    own = [each for each in _entries(store, row.seed, "forge.", 0) if each["details"].get("tool") == row.id]
    events = [_event(row.id, each, each["action"].removeprefix("forge.")) for each in own]
    if cards := {each["details"]["approval"]: each["seq"] for each in own if each["action"] == "forge.share"}:
        events += [
            _event(row.id, each, _DECISIONS[each["action"]], to="shared")
            for each in _entries(store, row.seed, "approval.", min(cards.values()))
            if each["action"] in _DECISIONS and each["details"].get("approval") in cards
        ]
    return sorted(events, key=lambda event: event["id"])


def _entries(store: Store, seed: str, action: str, after: int) -> Iterator[Entry]:
    return (
        each for each in entries(store, Filter(after, seed=seed, action=action)) if isinstance(each["details"], dict)
    )


def _event(id: str, entry: Entry, kind: str, **more: str) -> Entry:
    details = {key: value for key, value in entry["details"].items() if key not in ("tool", "name")}
    data = more | details | ({"by": entry["actor"]} if entry["actor"] else {})
    return {"id": entry["seq"], "toolId": id, "eventType": kind, "data": data, "timestamp": entry["at"]}
