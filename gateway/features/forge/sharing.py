"""From one seed to all. A tool is shared for as long as its card says Approved, so only a person can share one."""

from collections.abc import Iterator

from gateway.config.project import Project
from gateway.core.addresses import CONSOLE, Address
from gateway.core.people import Actor
from gateway.core.tool.signature import Arguments
from gateway.features.forge import lifecycle, records
from gateway.features.forge.definition import Redacted, Sandbox
from gateway.features.forge.lifecycle import Rejected
from gateway.features.forge.records import Forged
from gateway.features.forge.tables import ForgedTool
from gateway.hitl.approvals import records as approvals
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.transaction import Tx


def ask_to_share(tx: Tx, project: Project, tool: Forged, by: Actor) -> Approval:
    """Raises `Rejected`. Asking twice gives the same card."""
    row = tool.row
    if tool.sharing == Status.PENDING:
        return tx.one(Approval, id=row.share)
    if why := _obstacle(tx, tool):
        raise Rejected(why)
    request = CallRequest(requester=by, address=str(Address(CONSOLE, row.seed)), untrusted=row.untrusted)
    rationale = Rationale(reasons=tuple(_reasons(tool)), definition=tool.definition.digest)
    about = {"tool": row.name, "arguments": _shown(tool), "rationale": rationale}
    reviewers = project.seed(row.seed).policy.reviewers
    approval = approvals.open_approval(tx, project, Kind.SHARE, row.id, row.seed, request, reviewers, about)
    tx.update(ForgedTool, {"id": row.id}, share=approval.id)
    lifecycle.note(tx, "share", row, by.id, approval=approval.id, digest=tool.definition.digest)
    return approval


def _obstacle(tx: Tx, tool: Forged) -> str | None:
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
    yield "Every seed that may forge tools would get this tool, and read its description."
    yield f"It has succeeded in {row.successes} of {row.uses} uses."
    if row.untrusted:
        yield "It was forged under untrusted content, which may have steered the model."
    if row.tenant:
        yield f"It was forged for the tenant {row.tenant}."
