"""The part of a conversation that cognition may draw conclusions from."""

from gateway.agent.loop.reasoning import without_reasoning
from gateway.agent.loop.turn import Turn
from gateway.runtime.context import TurnContext
from gateway.storage.db.tables import Conversation, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx

RECENT_TURNS = 3
LONGEST_LINE = 1000


def is_own_words(turn: Turn) -> bool:
    """Whether the request is the requester's own, and passed the screens unflagged."""
    asked = [item for item in turn.items if item.author == turn.requester]
    return bool(asked) and not (asked[-1].untrusted or turn.suspicious)


def failures(turn: Turn) -> list[bool]:
    """For each call and for the answer, whether it failed. A refusal or a denial is no failure."""
    results = (str(message["content"]) for message in turn.messages("tool"))
    return [*(result.startswith(("Error:", "Outcome unknown:")) for result in results), False]


def is_forgotten(tx: Tx, ctx: TurnContext) -> bool:
    """Whether `/new` or an erasure has come since the turn began."""
    talk, row = tx.get(Conversation, id=ctx.conversation), tx.get(TurnRow, id=ctx.turn)
    return bool(talk and row.position <= talk.cleared) if row else bool(ctx.turn)


def recent(tx: Tx, ctx: TurnContext, latest: Turn) -> list[dict[str, str]]:
    """The requester's last few messages, with each reply that rests on nobody else's words and nothing untrusted."""
    talk = tx.get(Conversation, id=ctx.conversation)
    person, ended = ctx.requester.id, TurnStatus.ENDED
    rows = tx.find(TurnRow, "-position", RECENT_TURNS, conversation=ctx.conversation, person=person, status=ended)
    earlier = [row.turn for row in reversed(rows) if talk and row.position > talk.cleared and row.id != latest.id]
    alone = all(each.id == person for each in latest.speakers)  # a turn that has ended no longer says whom it heard
    lines = []
    for turn in filter(is_own_words, (*earlier, latest)):
        lines.append({"person": turn.request[:LONGEST_LINE]})
        if turn.answer and not turn.untrusted and alone:
            lines.append({"assistant": without_reasoning(turn.answer)[:LONGEST_LINE]})
    return lines
