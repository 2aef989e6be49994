"""A draft's card. Its run waits like one whose call needs approval, and acts on the decision when it resumes."""

from collections.abc import Sequence
from typing import Literal

from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.people import Actor
from gateway.core.places import covering
from gateway.features.proactive.runs.lifecycle import known_place
from gateway.features.proactive.runs.trigger import Draft
from gateway.hitl.approvals import records
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.storage.audit.chain import record
from gateway.storage.db.documents import CallRequest, Rationale
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.transaction import Tx


def reason_to_review(draft: Draft, approve: bool | Literal["auto"], writer: str | None = None) -> str | None:
    """Why `approve` wants this draft reviewed, if it does. `writer` is what the card calls the run.

    A draft has to pass both the setting that its run began with and the one that holds now.
    """
    writer = writer or f"{draft.run.kind} {draft.run.name}"
    if approve == "auto":
        return f"The {writer} read untrusted content from outside." if draft.turn.untrusted else None
    return f"Every post of the {writer} is reviewed." if approve else None


def ask(tx: Tx, project: Project, draft: Draft, request: CallRequest, reason: str) -> Approval:
    """One card, for all destinations."""
    turn = draft.turn
    about = {
        "arguments": {"to": ", ".join(draft.run.to), "text": draft.text},
        "rationale": Rationale(reasons=(reason,)),
    }
    reviewers = _reviewers(tx, project, turn.seed, turn.address)
    approval = records.open_approval(tx, project, Kind.POST, turn.id, turn.seed, request, reviewers, about)
    record(tx, "post.drafted", turn.seed, turn.requester.id, turn=turn.id, approval=approval.id)
    return approval


def recount(tx: Tx, project: Project, approval: Approval, votes: Sequence[Actor]) -> Approval:
    """The last look before posting: the reviewers may have changed. Returns it, still approved or pending again."""
    if (reviewers := _reviewers(tx, project, approval.seed, approval.request.address)) != approval.reviewers:
        approval = records.change(tx, project, approval, reviewers=reviewers, escalated_to=None)
    approvers = ApproverSet.of(tx, project, approval)
    if len(counted := approvers.counted(votes)) >= approvers.quorum:
        return approval
    return _reopen(tx, project, approval, "The approvers have changed, so this needs approval again.", votes=counted)


def object_to_edit(tx: Tx, project: Project, approval: Approval, allowed: str | None) -> Approval:
    """A guardrail blocked the edited text, or left only `allowed` of it. Reviewers see whatever is posted."""
    note = "A safety check changed the edited text." if allowed else "A safety check refused the edited text."
    arguments = approval.arguments | ({"text": allowed} if allowed else {})
    return _reopen(tx, project, approval, note, arguments=arguments, revision=approval.revision + 1, votes=())


def withhold(tx: Tx, project: Project, turn: str, why: str) -> None:
    """If a run that ends with no post has an approved draft, its card says so."""
    if approval := tx.get(Approval, subject=turn, kind=Kind.POST, status=Status.APPROVED, outcome=None):
        records.change(tx, project, approval, outcome="withheld", note=why)


def _reopen(tx: Tx, project: Project, approval: Approval, note: str, **changes: object) -> Approval:
    times = records.deadlines(tx, project, approval.kind, approval.reviewers)
    again = records.change(tx, project, approval, status=Status.PENDING, closed_by=None, note=note, **times, **changes)
    records.note(tx, "approval.reopened", again, None, records.arguments_of(again), why=note)
    return again


def _reviewers(tx: Tx, project: Project, seed: str, home: str) -> str:
    address = Address.parse(home)
    return project.policy(project.seeds[seed], covering(address.account, known_place(tx, seed, address))).reviewers
