"""Erasing one person. Every step can be repeated, so an erasure that was cut short is simply run again."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

from sqlalchemy import or_
from sqlmodel import col

from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.features import Delete
from gateway.features.registry import decisions
from gateway.hitl.approvals.kinds import kinds_where
from gateway.ops.privacy import own_rows, quotes
from gateway.ops.privacy.own_rows import StillRunning
from gateway.ops.privacy.quotes import Quotes
from gateway.storage.audit.chain import record
from gateway.storage.db.batches import BatchUpdate, Condition, deleting, for_each, holds, setting
from gateway.storage.db.store import Store
from gateway.storage.db.subject import Subject
from gateway.storage.db.tables import (
    Admission,
    Approval,
    AuditText,
    CallRow,
    ConsoleMessage,
    ConsoleUpload,
    Grant,
    MessagePart,
    Note,
    OutboundMessage,
    TurnRow,
)
from gateway.storage.db.transaction import Tx

LOOK_AGAIN = 0.25


async def erase(store: Store, clock: Clock, project: Project, subject: Subject) -> dict[str, int]:
    """Returns how many rows were changed or deleted, by table. Their bytes are gone only after `vacuum.scrub`."""
    await store.write(own_rows.stop_turns, subject)
    counts, deadline = Counter[str](), clock.monotonic() + clock.timeouts.erasure
    for sweep in sweeps(project, await store.read(Quotes.read, subject), clock.now()):
        async for batch in sweep.batches(store):
            counts[sweep.name] += await _apply_at_rest(store, clock, partial(sweep.apply, keys=batch), deadline)
    rows = dict(+counts)
    await store.write(record, "person.erased", None, OPERATOR.id, ids=list(subject.ids), rows=rows)
    return rows


async def _apply_at_rest(store: Store, clock: Clock, batch: Callable[[Tx], int], deadline: float) -> int:
    while True:
        try:
            return await store.write(batch)
        except StillRunning as turn:
            if clock.monotonic() > deadline:
                advice = "Run this again when it has ended."
                raise ActionError(f"The erasure is not complete: the turn {turn} is running. {advice}") from None
            await clock.sleep(LOOK_AGAIN)


def sweeps(project: Project, quoted: Quotes, now: float) -> list[BatchUpdate]:
    """What could start more work comes first, and what is made from turns comes after the turns."""
    subject = quoted.subject
    owns, named_in = subject.owns, subject.named_in
    people_of_card = (Approval.request, Approval.requesters, Approval.votes, Approval.editor, Approval.closed_by)

    def of_features(starts_turns: bool) -> Iterator[BatchUpdate]:
        for table, how in decisions(lambda table: table.starts_turns == starts_turns and table.erase):
            if isinstance(how, Delete):
                yield deleting(table, owns(getattr(table, how.column)))
            else:
                yield from how(subject, project, now)

    return [
        *of_features(starts_turns=True),
        deleting(MessagePart, owns(MessagePart.person)),
        deleting(Grant, owns(Grant.person)),
        for_each(TurnRow, owns(TurnRow.person), partial(own_rows.delete_turn, project)),
        for_each(
            Approval,
            owns(Approval.person) & col(Approval.kind).in_(kinds_where(lambda kind: kind.erased)),
            partial(own_rows.blank_approval, project, subject),
        ),
        for_each(TurnRow, quoted.may_be_in, quoted.redact),
        for_each(CallRow, named_in(CallRow.result), partial(quotes.redact_result, subject)),
        for_each(Approval, named_in(*people_of_card), partial(quotes.redact_approval, project, subject)),
        for_each(OutboundMessage, owns(OutboundMessage.person), own_rows.blank_post),
        deleting(ConsoleMessage, owns(ConsoleMessage.person) & _is_not_a_post()),
        deleting(ConsoleUpload, owns(ConsoleUpload.person)),
        deleting(AuditText, owns(AuditText.person)),
        *of_features(starts_turns=False),
        deleting(Note, _is_note_about(subject)),
        *_names(subject),
    ]


def tables(project: Project, subject: Subject) -> list[str]:
    """All that an erasure may have changed, in this attempt or an earlier one."""
    return sorted({sweep.name for sweep in sweeps(project, Quotes(subject, {}), 0)})


def _is_not_a_post() -> Condition:
    """Every console message names the operator. Only what they typed, and the answers to their commands, is theirs."""
    return col(ConsoleMessage.from_person) | col(ConsoleMessage.key).startswith("told-")


def _is_note_about(subject: Subject) -> Condition:
    """An adapter's note that has their id as its `user`."""
    return or_(
        *(
            col(Note.key).startswith(f"account {account} ", autoescape=True) & holds(Note.value, f'"user":"{user}"')
            for account, _, user in (id.partition(":user:") for id in subject.ids)
        )
    )


def _names(subject: Subject) -> list[BatchUpdate]:
    """Take their display name out of rows that have to stay: decisions about them, and by them, go on holding."""

    def unname_giver(tx: Tx, row: Grant) -> int:
        giver = subject.unnamed(row.granted_by)
        return giver != row.granted_by and tx.update(Grant, {"id": row.id}, granted_by=giver)

    admitted = subject.owns(Admission.person) & (col(Admission.name) != Admission.person)
    return [
        setting(Admission, admitted, name=Admission.person),
        for_each(Grant, subject.named_in(Grant.granted_by), unname_giver),
    ]
