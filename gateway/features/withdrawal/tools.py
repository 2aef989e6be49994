"""`withdraw_request`, which the model has while a request of the person who is speaking waits."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import bindparam
from sqlmodel import col

from gateway.core.tool.definition import Tool, ToolError, tool
from gateway.hitl.approvals import records
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.storage.db.prepared import Prepared
from gateway.storage.db.tables import Approval, CallRow, Status, TurnRow
from gateway.storage.db.transaction import Tx, table_of
from gateway.storage.queue import turns

# A turn whose request is closed queues behind the current one. So this list, and with it the tool, outlasts a decision.
_WAITING_CALLS = Prepared(
    table_of(CallRow)
    .select()
    .join(TurnRow, col(TurnRow.id) == CallRow.turn)
    .where(col(CallRow.turn).in_(turns.OPEN_OF_PERSON), col(CallRow.turn) != bindparam("current"))
    .where(col(CallRow.approval).is_not(None), col(CallRow.started_at).is_(None), col(CallRow.result).is_(None))
    .order_by(col(TurnRow.created_at), col(CallRow.id))
)


@tool(idempotent=True)
async def withdraw_request(context: BuiltInContext, request: str | None = None) -> str:
    """Take back a call that waits for approval, when the person who asked for it cancels or corrects it.

    Args:
        request: Its id. Left out, all of this person's requests in this conversation.
    """
    ctx = context.turn_context
    return await ctx.store.write(_withdraw, ctx, (request or "").strip().lower())


_TOOL = replace(withdraw_request, confined=True, unlisted=True, withdraws=True)


async def while_waiting(ctx: TurnContext, tools: Mapping[str, Tool]) -> Mapping[str, Tool]:
    """A project's own tool keeps its name."""
    if ctx.run or _TOOL.name in ctx.seed.tools or not await ctx.store.look_up(_waiting_calls, ctx):
        return tools
    return {**tools, _TOOL.name: _TOOL}


def _waiting_calls(tx: Tx, ctx: TurnContext) -> list[CallRow]:
    return tx.rows(CallRow, _WAITING_CALLS, conversation=ctx.conversation, person=ctx.requester.id, current=ctx.turn)


def _withdraw(tx: Tx, ctx: TurnContext, id: str) -> str:
    calls = _waiting_calls(tx, ctx)
    requests = {call.approval: call.tool for call in calls if call.approval}
    if id and id not in requests:
        theirs = ", ".join(f"{each} ({name})" for each, name in requests.items()) or "none"
        raise ToolError(f"this person has no such request here. Theirs are: {theirs}.")
    return " ".join(
        f"The request {each} ({requests[each]}) "
        + _take_back(tx, ctx, tx.one(Approval, id=each), {call.turn for call in calls if call.approval == each})
        for each in ([id] if id else requests)
    )


def _take_back(tx: Tx, ctx: TurnContext, approval: Approval, waiting: set[str]) -> str:
    """As with `/stop`, the turns that waited end too, or their models would go on with the task."""
    if approval.status == Status.APPROVED:
        return "is already approved, so it goes ahead."
    is_theirs = approval.person == ctx.requester.id
    if approval.status == Status.PENDING and is_theirs:
        records.close(tx, ctx.project, approval, Status.CANCELLED, ctx.requester, note="The requester took it back.")
    for turn in waiting:
        turns.ask_to_stop(tx, tx.one(TurnRow, id=turn))
    return "is withdrawn, and will not run." if is_theirs else "is withdrawn, but someone else has asked for it too."
