"""The transactions of a forged tool's life. Each has its entry in the audit chain."""

from collections.abc import Iterator, Mapping

from pydantic import JsonValue
from sqlalchemy import exists, func
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.addresses import CONSOLE, Address
from gateway.core.people import Actor
from gateway.core.tool.signature import Arguments
from gateway.features.forge import records
from gateway.features.forge.definition import Definition, Redacted, Sandbox
from gateway.features.forge.records import Forged
from gateway.features.forge.tables import ForgedTool
from gateway.hitl.approvals import records as approvals
from gateway.storage.audit.chain import PersonalText, record
from gateway.storage.db.batches import BatchUpdate, deleting, for_each
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import Approval, Kind, Status, TurnRow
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


def ask_to_share(tx: Tx, project: Project, tool: Forged, by: Actor) -> Approval:
    """Raises `Rejected`. Asking twice gives the same card.

    A tool is shared for as long as its card says Approved, so only a person can share one.
    """
    row = tool.row
    if tool.sharing == Status.PENDING:
        return tx.one(Approval, id=row.share)
    if why := _obstacle_to_sharing(tx, tool):
        raise Rejected(why)
    request = CallRequest(requester=by, address=str(Address(CONSOLE, row.seed)), untrusted=row.untrusted)
    rationale = Rationale(reasons=tuple(_reasons(tool)), definition=tool.definition.digest)
    about = {"tool": row.name, "arguments": _shown(tool), "rationale": rationale}
    reviewers = project.seed(row.seed).policy.reviewers
    approval = approvals.open_approval(tx, project, Kind.SHARE, row.id, row.seed, request, reviewers, about)
    tx.update(ForgedTool, {"id": row.id}, share=approval.id)
    note(tx, "share", row, by.id, approval=approval.id, digest=tool.definition.digest)
    return approval


def _obstacle_to_sharing(tx: Tx, tool: Forged) -> str | None:
    name = tool.row.name
    if isinstance(tool.definition.implementation, Redacted):
        return "Its source is not stored. Turn on `emergent.persist_sandbox_source`, and have it forged again."
    if not tool.row.active:
        return "It was demoted."
    if tool.scope == "shared":
        return "It is shared already."
    if step := records.narrower_step(tx, tool, "shared"):
        return f"It calls the forged tool `{step}`. Share that first."
    if other := next((each for each in records.offered_to_all(tx) if each.row.name.lower() == name.lower()), None):
        return f"The seed {other.row.seed} shares a tool of that name, or has asked to."
    return None


def _shown(tool: Forged) -> Arguments:
    """All that other seeds will run or read. The code is an argument by itself, so that it keeps its lines."""
    written, implementation = tool.definition.written(), tool.definition.implementation
    shown = {key: written[key] for key in ("description", "inputSchema", "outputSchema")}
    if isinstance(implementation, Sandbox):
        return shown | {"allowlist": list(implementation.allowlist), "code": implementation.code.strip()}
    return shown | {"steps": [step.written() for step in tool.definition.steps]}


def _reasons(tool: Forged) -> Iterator[str]:
    row = tool.row
    yield "Every assistant that may make its own tools would get this one, and read its description."
    yield f"It has succeeded in {row.successes} of {row.uses} uses."
    if row.untrusted:
        yield "It was made after reading outside content, which may have influenced it."
    if row.tenant:
        yield f"It was made for {row.tenant}."
