"""The last look before an approved call runs: the tool, the rules and the voters may all have changed."""

from collections.abc import Mapping
from typing import NamedTuple

from gateway.approvals import records
from gateway.approvals.judging import grounds_of, judge
from gateway.approvals.panel import Panel
from gateway.basics.people import Actor
from gateway.config.project import Project
from gateway.guard.decision import Verdict
from gateway.guard.rules import Tier
from gateway.store.documents import Grounds
from gateway.store.tables import Approval, Status
from gateway.store.transaction import Tx
from gateway.tools.definition import Tool


class Cleared(NamedTuple):
    tool: Tool
    verdict: Verdict
    approvers: tuple[str, ...]


def same_tool(tool: Tool | None, grounds: Grounds) -> Tool | None:
    """The tool, if it is still defined as it was."""
    return tool if tool and tool.fingerprint == grounds.definition else None


def recheck(
    tx: Tx, project: Project, approval: Approval, tool: Tool | None, voters: Mapping[str, Actor]
) -> Cleared | Approval:
    """Clears the call to run once, or returns the approval, cancelled or pending again."""
    if not (tool := same_tool(tool, approval.grounds)):
        return records.close(tx, project, approval, Status.CANCELLED, note="The tool has changed since it was asked.")
    verdict = judge(tx, project, approval.seed, tool, approval.arguments, approval.request)
    if verdict.tier is Tier.DENY:
        return records.close(tx, project, approval, Status.CANCELLED, note=" ".join(verdict.reasons))
    if verdict.tier is Tier.APPROVE and (verdict.reviewers, verdict.quorum) != (
        approval.reviewers,
        approval.grounds.quorum,
    ):
        grounds = grounds_of(verdict, tool, approval.grounds.preview)
        escalated_to = approval.escalated_to if verdict.reviewers == approval.reviewers else None
        approval = records.change(
            tx, project, approval, reviewers=verdict.reviewers, escalated_to=escalated_to, grounds=grounds
        )

    panel = Panel.of(tx, project, approval)
    votes = panel.counted(voters.get(vote.id, vote) for vote in approval.votes)
    if len(votes) >= panel.quorum:
        records.change(tx, project, approval, outcome="running", votes=votes)
        return Cleared(tool, verdict, tuple(project.people.key(vote.real_id) for vote in votes))
    records.note(tx, "approval.reopened", approval, None, approvers=[vote.real_id for vote in votes])
    note = "The approvers or the rules have changed, so this needs approval again."
    times = records.deadlines(tx.now, approval.kind, panel.group)
    return records.change(tx, project, approval, status=Status.PENDING, closed_by=None, votes=votes, note=note, **times)
