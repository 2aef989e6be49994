"""`adapt_personality`."""

from typing import Annotated, Literal

from pydantic import Field

from gateway.audit.chain import record
from gateway.mind import learning
from gateway.scene import BuiltInContext, Scene
from gateway.store.tables.minds import Adaptation
from gateway.store.transaction import Tx
from gateway.tools.definition import ToolError, confined, tool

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
    scene = context.scene
    if refusal := learning.refusal(scene, context.turn.speakers):
        raise ToolError(refusal)
    if context.untrusted or context.turn.suspicious:
        raise ToolError("untrusted: you cannot change yourself while untrusted content is in this conversation.")
    granted = await scene.runtime.store.write(_adapt, scene, context.call_id, trait, delta)
    if granted is None:
        raise ToolError(f"limit: you have adapted {MOST_CALLS} times in this conversation, which is the most.")
    return f"Shifted {trait} by {granted:+.3f}, from your next turn here on. It stays within ±{LARGEST_SHIFT} in all."


def _adapt(tx: Tx, scene: Scene, call: str, trait: str, delta: float) -> float | None:
    if repeated := tx.get(Adaptation, call=call):
        return repeated.delta
    earlier = tx.find(Adaptation, conversation=scene.conversation)
    if len(earlier) >= MOST_CALLS:
        return None
    shifted = sum(each.delta for each in earlier if each.trait == trait)
    granted = round(_bounded(shifted + _bounded(delta)) - shifted, 9)
    person, change = scene.requester.id, {"call": call, "trait": trait, "delta": granted}
    tx.insert(Adaptation, conversation=scene.conversation, person=person, created_at=tx.now, **change)
    record(tx, "personality.adapted", scene.seed.id, person, None, address=str(scene.address), **change)
    return granted


def _bounded(shift: float) -> float:
    return min(LARGEST_SHIFT, max(-LARGEST_SHIFT, shift))


TOOLS = (confined(adapt_personality),)
