"""What a card's buttons are, and what each carries: an action, an id and a revision."""

import re
from enum import StrEnum
from typing import Literal, NamedTuple, Self

from channels.content import Button
from gateway.config.project import Project
from gateway.core.clock import format_duration
from gateway.hitl.approvals.approvers import ApproverSet
from gateway.storage.db.tables import Approval, Kind, Status
from gateway.storage.db.tables.approvals import OVERRUNNING


class Action(StrEnum):
    APPROVE = "approve"
    DENY = "deny"
    SEND_BACK = "back"
    EDIT = "edit"
    GRANT = "grant"


class Choice(NamedTuple):
    """A button's payload. A `revision` of None is whichever is current, for a command that names no card."""

    action: Action
    approval: str
    revision: int | None = None

    @classmethod
    def parse(cls, value: str) -> Self | None:
        match = re.fullmatch(rf"({'|'.join(Action)}):([a-z0-9]{{1,32}}):([0-9]{{1,9}})", value)
        return cls(Action(match[1]), match[2], int(match[3])) if match else None

    def __str__(self) -> str:
        return f"{self.action}:{self.approval}:{self.revision}"


_YES_AND_NO: dict[str, tuple[str, str]] = {
    Kind.REVIEW: ("Looks fine", "Flag"),
    Kind.OUTCOME: ("It ran", "It did not run"),
}
_STYLES: dict[Action, Literal["primary", "danger"]] = {Action.APPROVE: "primary", Action.DENY: "danger"}


def offered(approval: Approval, approver_set: ApproverSet, project: Project) -> dict[Action, str]:
    """The actions that are open, with their labels."""
    if approval.status != Status.PENDING or approval.outcome == OVERRUNNING:
        return {}
    yes, no = _YES_AND_NO.get(approval.kind, ("Approve", "Deny"))
    labels = {Action.APPROVE: yes, Action.DENY: no}
    if approval.kind in (Kind.CALL, Kind.POST):
        labels[Action.SEND_BACK] = "Send back"
        # An edit is validated against the project's tools, and a forged one is not among them.
        if approval.kind == Kind.POST or (approval.arguments and approval.tool in project.code.tools):
            labels[Action.EDIT] = "Edit"
        if approval.rationale.grantable and approver_set.grants:
            labels[Action.GRANT] = f"Allow for {format_duration(approver_set.grants)}"
    return labels


def buttons(approval: Approval, approver_set: ApproverSet, project: Project) -> tuple[Button, ...]:
    return tuple(
        Button(
            label=label, value=str(Choice(action, approval.id, approval.revision)), style=_STYLES.get(action, "plain")
        )
        for action, label in offered(approval, approver_set, project).items()
    )
