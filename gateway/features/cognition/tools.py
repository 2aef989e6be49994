"""`adapt_personality`."""

from typing import Annotated, Literal

from pydantic import Field

from gateway.core.tool.definition import ToolError, confined, tool
from gateway.features.cognition import learning
from gateway.features.cognition.tables import Adaptation
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.storage.audit.chain import record
from gateway.storage.db.transaction import Tx

LARGEST_SHIFT = 0.02
MOST_CALLS = 3


@tool(idempotent=True)
async def adapt_personality(
    trait: Literal["extraversion", "agreeableness", "conscientiousness", "openness"],
    delta: Annotated[float, Field(allow_inf_nan=False)],
    context: BuiltInContext,
) -> str:
    """Shift one of your traits a little, to suit the person in this conversation. It can be done three times.

    Args:
        trait: The trait to shift.
        delta: How far, from -0.02 to 0.02.
    """
    ctx = context.turn_context
    if refusal := learning.refusal(ctx, context.turn.speakers):
        raise ToolError(refusal)
    if context.untrusted or context.turn.suspicious:
        raise ToolError("untrusted: you cannot change yourself while untrusted content is in this conversation.")
    granted = await ctx.store.write(_adapt, ctx, context.call_id, trait, delta)
    if granted is None:
        raise ToolError(f"limit: you have adapted {MOST_CALLS} times in this conversation, which is the most.")
    return f"Shifted {trait} by {granted:+.3f}, from your next turn here on. It stays within ±{LARGEST_SHIFT} in all."


def _adapt(tx: Tx, ctx: TurnContext, call: str, trait: str, delta: float) -> float | None:
    if repeated := tx.get(Adaptation, call=call):
        return repeated.delta
    earlier = tx.find(Adaptation, conversation=ctx.conversation)
    if len(earlier) >= MOST_CALLS:
        return None
    shifted = sum(each.delta for each in earlier if each.trait == trait)
    granted = round(_bounded(shifted + _bounded(delta)) - shifted, 9)
    person, change = ctx.requester.id, {"call": call, "trait": trait, "delta": granted}
    tx.insert(Adaptation, conversation=ctx.conversation, person=person, created_at=tx.now, **change)
    record(tx, "personality.adapted", ctx.seed.id, person, None, address=str(ctx.address), **change)
    return granted


def _bounded(shift: float) -> float:
    return min(LARGEST_SHIFT, max(-LARGEST_SHIFT, shift))


TOOLS = (confined(adapt_personality),)
