"""Each kind of waiting: its card, its buttons, who decides, and how it ends. Other code asks these objects."""

from collections.abc import Callable

from channels.content import Card
from gateway.config.project import Project
from gateway.hitl.approvals import cards
from gateway.hitl.approvals.kinds.base import RequestKind
from gateway.hitl.approvals.kinds.calls import Review, TaskReview, ToolCall, UnknownOutcome
from gateway.hitl.approvals.kinds.conversation import HandOff, Question
from gateway.hitl.approvals.kinds.permissions import Access, ChangedTools, DraftPost, ToolShare
from gateway.hitl.approvals.kinds.personal import Confirmation, SignIn
from gateway.storage.db.tables import (
    Approval,
    Kind,
)
from gateway.storage.db.transaction import Tx

KINDS: dict[str, RequestKind] = {
    Kind.CALL: ToolCall(),
    Kind.REVIEW: Review(),
    Kind.TASK: TaskReview(),
    Kind.OUTCOME: UnknownOutcome(),
    Kind.ACCESS: Access(),
    Kind.POST: DraftPost(),
    Kind.SHARE: ToolShare(),
    Kind.DEFINITION: ChangedTools(),
    Kind.QUESTION: Question(),
    Kind.HANDOFF: HandOff(),
    Kind.SIGN_IN: SignIn(),
    Kind.CONFIRMATION: Confirmation(),
}


def kinds_where(test: Callable[[RequestKind], object]) -> tuple[str, ...]:
    """Their stored names, for a query."""
    return tuple(name for name, kind in KINDS.items() if test(kind))


def card_of(tx: Tx, project: Project, approval: Approval) -> Card:
    kind = KINDS[approval.kind]
    return kind.card(project, approval, kind.approvers(tx, project, approval))


def operators_card(tx: Tx, project: Project, approval: Approval) -> Card:
    """With the ids and the guard's exact reasons."""
    return card_of(tx, project, approval).model_copy(update={"details": cards.details(project, approval)})
