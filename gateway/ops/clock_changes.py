"""Mends what was stored while the clock was ahead, so that nothing waits for that future to come."""

import logging

from sqlalchemy import Table, func, select, update
from sqlmodel import SQLModel, col

from gateway.config.project import Project
from gateway.core.clock import UNITS, format_duration
from gateway.features.handoff.state import restart_timeout
from gateway.features.registry import decisions
from gateway.hitl.approvals import records
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import (
    AccountState,
    Approval,
    Conversation,
    Delivery,
    Grant,
    Kind,
    OutboundMessage,
    RuleUse,
    Status,
)
from gateway.storage.db.transaction import Tx, table_of

log = logging.getLogger(__name__)

LOOK_EVERY = 1.0
SMALLEST_JUMP = 2.0
SKEW = 60.0  # another machine's or a platform's clock may be so far ahead

# Times of past events, from which a limit or a wait is counted.
_PAST: dict[type[SQLModel], tuple[str, ...]] = {
    Approval: ("created_at",),
    Conversation: ("first_sent_at",),
    RuleUse: ("at",),
}


class ClockWatcher:
    """The job that notices the wall clock being set back. Its first check mends too, for a change before the start."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._offset: float | None = None

    async def check(self) -> None:
        runtime = self._runtime
        offset = runtime.clock.now() - runtime.clock.monotonic()
        if self._offset is None:
            await runtime.store.write(rewind, runtime.project)
        elif (jump := self._offset - offset) >= SMALLEST_JUMP:
            await runtime.store.write(rewind, runtime.project)
            log.warning(
                "The clock was set back by %s. Schedules and deadlines follow it.", format_duration(round(jump))
            )
        self._offset = offset


def rewind(tx: Tx, project: Project) -> None:
    """It changes nothing if the clock has never been ahead."""
    for _, rewind_table in decisions(lambda table: table.rewind):
        rewind_table(tx, project)
    _rewind_approvals(tx, project)
    _rewind_accounts(tx)
    # A send that was cut off is looked for among the messages since `created_at`, so that errs on the early side.
    unsent = update(OutboundMessage).where(
        col(OutboundMessage.status) == Delivery.DUE, col(OutboundMessage.created_at) > tx.now + SKEW
    )
    tx.connection.execute(unsent.values(created_at=tx.now - UNITS["h"], due_since=tx.now))
    for table, columns in (*_PAST.items(), *decisions(lambda table: table.past_times)):
        for column in columns:
            _cap(tx, table_of(table), column)


def _cap(tx: Tx, table: Table, column: str) -> None:
    tx.connection.execute(update(table).where(table.c[column] > tx.now + SKEW).values({column: tx.now}))


def _rewind_approvals(tx: Tx, project: Project) -> None:
    """No request waits, and no grant lasts, longer than one that is made now."""
    pending = select(Approval).where(col(Approval.status) == Status.PENDING, col(Approval.created_at) > tx.now + SKEW)
    for row in tx.rows(Approval, pending):
        times = records.deadlines(tx, project, row.kind, row.reviewers)
        if row.escalated_to:
            times["due_at"] = times["expires_at"]
        records.change(tx, project, row, **times)
        if row.kind == Kind.HANDOFF:
            restart_timeout(tx, project, row)
    for name, reviewers in project.settings.reviewers.items():
        if reviewers.grant_seconds:
            latest = tx.now + reviewers.grant_seconds
            too_long = update(Grant).where(col(Grant.reviewers) == name, col(Grant.expires_at) > latest + SKEW)
            tx.connection.execute(too_long.values(expires_at=latest))


def _rewind_accounts(tx: Tx) -> None:
    """Catch-up goes on from the last message that was heard, since the platform's clock dated that."""
    sent_at = col(Conversation.last_sent_at)
    for row in tx.rows(AccountState, select(AccountState).where(col(AccountState.heard_until) > tx.now + SKEW)):
        (last,) = tx.values(select(func.max(sent_at)).where(col(Conversation.account) == row.name, sent_at <= tx.now))
        tx.update(AccountState, {"name": row.name}, heard_until=last or tx.now)
    _cap(tx, table_of(AccountState), "first_heard")
