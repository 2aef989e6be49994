"""What each server last listed. It is stored, so that a restart finds the tools as the reviewers saw them."""

import hashlib
from collections.abc import Collection, Sequence

from pydantic import TypeAdapter

from gateway.config.project import Project
from gateway.features.mcp.definitions import Definition, tool_name
from gateway.hitl.approvals import records
from gateway.hitl.approvals.recheck import same_tool
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.transaction import Tx

_DEFINITIONS: TypeAdapter[Sequence[Definition]] = TypeAdapter(Sequence[Definition])


def recall(tx: Tx, server: str) -> Sequence[Definition]:
    return _DEFINITIONS.validate_json(tx.recall(_key(server)) or "[]")


def note_listing(tx: Tx, project: Project, server: str, definitions: Sequence[Definition]) -> None:
    """`project` has the new tools already. Requests for those that have changed or gone are cancelled."""
    names = {tool_name(server, each.name) for each in (*recall(tx, server), *definitions)}
    listing = _DEFINITIONS.dump_json(definitions).decode()
    if listing != tx.recall(_key(server)):
        tx.remember(_key(server), listing)
        digest = hashlib.sha256(listing.encode()).hexdigest()
        record(tx, "tools.changed", None, None, server=server, tools=len(definitions), digest=digest)
    _cancel_outdated(tx, project, names)


def _cancel_outdated(tx: Tx, project: Project, names: Collection[str]) -> None:
    for approval in tx.find(Approval, status=Status.PENDING, kind=Kind.CALL):
        if approval.tool in names and not same_tool(project.code.tools.get(approval.tool or ""), approval.rationale):
            records.close(tx, project, approval, Status.CANCELLED, note="The tool has changed since it was asked.")


def _key(server: str) -> str:
    return f"mcp server {server}"
