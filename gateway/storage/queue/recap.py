"""What became of a turn's calls, for whoever gets no proper answer.

It names tools and endings only. Arguments and results have passed no guardrail, and may hold an error's details.
"""

from collections import Counter
from collections.abc import Iterable

from gateway.core.notices import STANDARD, Wording
from gateway.storage.db.tables import Approval, CallRow, Status
from gateway.storage.db.tables.approvals import QUESTION_OF
from gateway.storage.db.transaction import Tx

_SETTLED: dict[str, str | None] = {Status.APPROVED: "done", Status.DENIED: None}
_ENDINGS = {"unknown": "outcome unknown", "running": "still running", "overrunning": "timed out, and still running"}


def calls_of(tx: Tx, *turns: str) -> list[CallRow]:
    """With the calls that are nested in others."""
    return tx.find(CallRow, "started_at id", turn=turns)


def ending_of(tx: Tx, call: CallRow) -> str | None:
    """In words, or None if it has not run. A call that shares its card may have been run by another turn."""
    if afterwards := tx.get(Approval, subject=call.id):  # a Tier 2 card, or the question whether it ran
        ending = afterwards.outcome or _SETTLED.get(afterwards.status, "unknown")
    elif call.approval and (approval := tx.get(Approval, id=call.approval)):
        ending = approval.outcome if approval.status != Status.DENIED else None
    elif call.started_at:
        ending = call.result.ending if call.result else "running"
    else:
        ending = None
    if ending in ("failed", "running") and call.rationale.composite:
        return "not finished"
    return ending and _ENDINGS.get(ending, ending)


def what_ran(tx: Tx, calls: Iterable[CallRow], wording: Wording = STANDARD) -> str:
    """A sentence, or nothing if none of them has run. A question leaves nothing to undo, so it is not named."""
    acts = (call for call in calls if not tx.get(Approval, subject=f"{QUESTION_OF}{call.id}"))
    ran = listed(f"{call.tool} ({ending})" for call in acts if (ending := ending_of(tx, call)))
    return ran and wording.say("already_ran", calls=ran)


def what_ran_under(tx: Tx, turn: str, prefix: str) -> str:
    """Of the nested calls whose ids begin so."""
    return what_ran(tx, (call for call in calls_of(tx, turn) if call.id.startswith(prefix)))


def what_was_cancelled(tx: Tx, calls: Iterable[CallRow], wording: Wording) -> str:
    cards = tuple(call.approval for call in calls if call.approval)
    cancelled = tx.find(Approval, "created_at id", id=cards, status=Status.CANCELLED)
    names = listed(f"{each.tool} (request {each.id})" for each in cancelled)
    return names and wording.say("cancelled", calls=names)


def listed(names: Iterable[str]) -> str:
    return ", ".join(name + f" {times} times" * (times > 1) for name, times in Counter(names).items())


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
