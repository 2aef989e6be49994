"""The last look before an approved call runs: the tool, the rules and the voters may all have changed."""

from collections.abc import Mapping
from typing import NamedTuple

from gateway.config.project import Project
from gateway.core.people import Actor
from gateway.core.tool.definition import Tool
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.hitl.approvals.verdicts import judge, rationale_of
from gateway.security.guard.decision import Verdict
from gateway.security.guard.rules import Tier
from gateway.storage.db.documents import Rationale
from gateway.storage.db.tables import Approval, Status
from gateway.storage.db.transaction import Tx


class Cleared(NamedTuple):
    tool: Tool
    verdict: Verdict
    approvers: tuple[str, ...]


def same_tool(tool: Tool | None, rationale: Rationale) -> Tool | None:
    """The tool, if it is still defined as it was."""
    return tool if tool and tool.fingerprint == rationale.definition else None


def recheck(
    tx: Tx, project: Project, approval: Approval, tool: Tool | None, voters: Mapping[str, Actor]
) -> Cleared | Approval:
    """Clears the call to run once, or returns the approval, cancelled or pending again."""
    if not (tool := same_tool(tool, approval.rationale)):
        return records.close(tx, project, approval, Status.CANCELLED, note="The tool has changed since it was asked.")
    verdict = judge(tx, project, approval.seed, tool, approval.arguments, approval.request)
    if verdict.tier is Tier.DENY:
        return records.close(tx, project, approval, Status.CANCELLED, note=" ".join(verdict.plain))
    if verdict.tier is Tier.APPROVE and (verdict.reviewers, verdict.quorum) != (
        approval.reviewers,
        approval.rationale.quorum,
    ):
        rationale = rationale_of(verdict, tool, approval.rationale.preview)
        escalated_to = approval.escalated_to if verdict.reviewers == approval.reviewers else None
        approval = records.change(
            tx, project, approval, reviewers=verdict.reviewers, escalated_to=escalated_to, rationale=rationale
        )

    approver_set = ApproverSet.of(tx, project, approval)
    votes = approver_set.counted(voters.get(vote.id, vote) for vote in approval.votes)
    if len(votes) >= approver_set.quorum:
        records.change(tx, project, approval, outcome="running", votes=votes)
        return Cleared(tool, verdict, tuple(project.people.key(vote.real_id) for vote in votes))
    records.note(tx, "approval.reopened", approval, None, approvers=[vote.real_id for vote in votes])
    note = "The approvers or the rules have changed, so this needs approval again."
    times = records.deadlines(tx, project, approval.kind, approval.reviewers)
    return records.change(tx, project, approval, status=Status.PENDING, closed_by=None, votes=votes, note=note, **times)
