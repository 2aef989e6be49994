"""What a requester wrote before and after their request. A card gets nobody else's words, and no other chat's."""

from sqlalchemy import bindparam, tuple_
from sqlmodel import col, select

from gateway.config.project import Project
from gateway.core.tool.execution import shorten
from gateway.hitl.approvals import records
from gateway.storage.db.documents import CallRequest
from gateway.storage.db.tables import CallRow, Conversation, TurnRow
from gateway.storage.db.transaction import Tx, table_of

EARLIER = 2
TURNS_SEARCHED = 1000
MOST_SINCE = 8
LONGEST_EACH = 400
UNCHECKED = "[a message that has not passed the safety checks]"

_WHEN = tuple_(col(TurnRow.created_at), col(TurnRow.position))  # the position alone changes when a turn resumes
_THEN = tuple_(bindparam("created_at"), bindparam("position"))
_THEIRS = col(TurnRow.conversation) == bindparam("conversation"), col(TurnRow.person) == bindparam("person")
_NEWEST = table_of(TurnRow).select().order_by(col(TurnRow.created_at).desc(), col(TurnRow.position).desc())
# Found by position first, or SQLite would go through all that this person has ever written, anywhere.
_RECENT = select(TurnRow.id).where(*_THEIRS, col(TurnRow.position) > bindparam("after")).correlate(None)
_EARLIER = _NEWEST.where(col(TurnRow.id).in_(_RECENT), _WHEN < _THEN).limit(EARLIER)
_SINCE = _NEWEST.where(*_THEIRS, _WHEN > _THEN).limit(MOST_SINCE + 1)


def with_messages(tx: Tx, project: Project, request: CallRequest, asking: TurnRow) -> CallRequest:
    """The request, with the messages around that of the turn which is `asking`."""
    if asking.origin.run:
        return request
    after = max(tx.one(Conversation, id=asking.conversation).cleared, asking.position - TURNS_SEARCHED)
    # One that has no items was refused, and had no part in the conversation.
    earlier = [row for row in tx.rows(TurnRow, _EARLIER, **_around(asking), after=after) if row.turn.items]
    since = [_text(project, row) for row in tx.rows(TurnRow, _SINCE, **_around(asking))]
    if len(since) > MOST_SINCE:
        since[MOST_SINCE:] = ["[more, which only the conversation shows]"]
    texts = {"earlier": tuple(_text(project, row) for row in reversed(earlier)), "since": tuple(reversed(since))}
    return request.model_copy(update=texts)


def has_written_since(tx: Tx, asking: TurnRow) -> bool:
    return bool(tx.rows(TurnRow, _SINCE, **_around(asking)))


def catch_up(tx: Tx, project: Project, conversation: str, person: str) -> None:
    """Put what this person has just written on the cards that they wait for, whatever the model makes of it."""
    for approval in records.holding_turns(tx, conversation=conversation, person=person):
        turns = tuple(call.turn for call in tx.find(CallRow, approval=approval.id, person=person))
        if asking := tx.get(TurnRow, "created_at position", id=turns):
            since = with_messages(tx, project, approval.request, asking).since
            if since != approval.request.since:
                records.change(tx, project, approval, request=approval.request.model_copy(update={"since": since}))


def _around(row: TurnRow) -> dict[str, object]:
    return {name: getattr(row, name) for name in ("conversation", "person", "created_at", "position")}


def _text(project: Project, row: TurnRow) -> str:
    """Until a turn has items, its message still holds whatever the seed's guardrails would take out."""
    seed = project.seeds.get(row.turn.seed)
    if not (row.turn.items or (seed and not seed.settings.security.guardrails)):
        return UNCHECKED
    text = shorten(row.turn.request, LONGEST_EACH) or "[a file or a voice message]"
    return f"[passed on] {text}" if row.origin.untrusted else text
