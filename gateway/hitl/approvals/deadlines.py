"""Escalation and expiry. One indexed query finds what is due, so a pending approval costs no timer."""

from sqlalchemy import bindparam
from sqlmodel import col, select

from gateway.config.project import Project
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import group
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.transaction import Tx

_DUE = select(Approval.id).where(col(Approval.due_at) <= bindparam("now")).order_by(col(Approval.due_at)).limit(50)


def due(tx: Tx) -> list[str]:
    return tx.values(_DUE, now=tx.now)


def bring_up_to_date(tx: Tx, project: Project, id: str) -> Approval | None:
    """The approval, after whatever has fallen due. Every decision starts here, so a late one cannot beat the sweep."""
    approval = tx.get(Approval, id=id)
    if not approval or approval.due_at is None or approval.due_at > tx.now:
        return approval
    if approval.expires_at is not None and approval.expires_at <= tx.now:
        return records.close(tx, project, approval, Status.EXPIRED)
    escalation = group(tx, project, approval.reviewers).escalate
    to = escalation.to if escalation else None
    if to:
        records.note(tx, "approval.escalated", approval, None, to=to)
    return records.change(tx, project, approval, escalated_to=to, due_at=approval.expires_at)
