"""Steering: what a requester writes while their turn runs joins that turn.

Such a message waits in the queue like any other, which is what makes it survive a crash. While it does, no new call of
the turn starts. Before the next model call it is read and screened, and one transaction moves it into the turn.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gateway.agent.loop.turn import Item, Turn
from gateway.config.project import Project
from gateway.hitl.approvals import questions, task_grants
from gateway.pipeline.turns import endings
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.user_input import Reading, read_message, record_transcripts
from gateway.runtime.context import TurnContext
from gateway.storage.audit.chain import record
from gateway.storage.db.tables import TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import turns
from gateway.storage.queue.turns import Claim

UNREAD = "[The person wrote a message here that could not be passed on. Ask them before you change anything.]"


async def steer(ctx: TurnContext, claim: Claim, screens: TurnGuardrails, turn: Turn) -> Turn:
    """The turn, with the messages that wait to join it.

    Its first model call goes ahead without them, so that a backlog of plain questions gets an answer each.
    """
    while turn.steps and (ctx.seed.settings.steering or questions.open_result(turn) is not None):
        if not (row := await ctx.store.read(turns.next_to_join, claim)):
            break
        reading = await read_message(ctx, replace(claim, row=_without_own_quote(row)), screens)
        turn = await ctx.store.write(_join, ctx.project, claim, turn, row, reading)
    return turn


def _without_own_quote(row: TurnRow) -> TurnRow:
    """In a room, people reply to the seed just to be heard. Its quoted words would count as untrusted."""
    if not (row.origin.quoted and row.origin.quoted.mine):
        return row
    fields: dict[str, Any] = dict(row) | {"origin": row.origin.model_copy(update={"quoted": None})}
    return TurnRow.model_construct(**fields)


def _join(tx: Tx, project: Project, claim: Claim, turn: Turn, row: TurnRow, reading: Reading) -> Turn:
    turns.save(tx, claim)
    if not tx.delete(TurnRow, id=row.id, status=TurnStatus.QUEUED, stopping=False):  # stopped or erased meanwhile
        return turn
    turn = _joined(turn, row, reading)
    turns.save(tx, claim, turn=turn)
    why = reading.refusal and reading.refusal.why
    record(tx, "turn.steered", turn.seed, row.person, turn=turn.id, message=row.id, refused=why)
    record_transcripts(tx, reading)
    task_grants.end(tx, project, turn.id)
    if notice := reading.refusal.notice if reading.refusal else "\n".join(reading.received.problems):
        endings.remark(tx, replace(claim, row=row), notice)
    return turn


def _joined(turn: Turn, row: TurnRow, reading: Reading) -> Turn:
    if reading.refusal:
        return _with_items(turn, [Item(message={"role": "user", "content": UNREAD})])
    message = reading.turn
    typed = "" if row.origin.untrusted else message.request  # the guard takes `request` for the requester's own words
    return _with_items(turn, message.items).replace(
        request="\n".join(filter(None, (turn.request, typed))),
        suspicious=turn.suspicious or message.suspicious,
        intent_chain=(*turn.intent_chain, *message.intent_chain),
    )


def _with_items(turn: Turn, items: Sequence[Item]) -> Turn:
    """The last is the message itself. If it answers a question, it completes that result, which no model has seen."""
    if (at := questions.open_result(turn)) is None:
        return turn.replace(items=(*turn.items, *items))
    *brought, answer = items
    result = turn.items[at].message | {"content": f"{questions.ANSWER_FOLLOWS} {answer.message['content']}"}
    completed = Item(message=result, untrusted=answer.untrusted)
    return turn.replace(items=(*turn.items[:at], completed, *turn.items[at + 1 :], *brought))
