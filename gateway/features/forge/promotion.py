"""From a conversation to the seed: after enough good uses, and if two reviewers agree."""

from gateway.features.cognition.learning import manifest
from gateway.features.forge import lifecycle, records
from gateway.features.forge.cache import open_forge_cache, settings_of
from gateway.features.forge.judges import Verdict, review_promotion
from gateway.features.forge.records import Forged
from gateway.runtime.context import TurnContext
from gateway.storage.db.transaction import Tx


def is_eligible(ctx: TurnContext, tool: Forged) -> bool:
    """One that was forged under untrusted content needs a person, however well it has done."""
    threshold = settings_of(ctx).promotion_threshold
    return (
        tool.scope == "session"
        and not (tool.untrusted or tool.ended)
        and tool.row.successes >= threshold.uses
        and tool.confidence > threshold.confidence
        and not manifest(ctx.seed, ctx.project.variables).forbids_change
    )


async def consider(ctx: TurnContext, id: str) -> None:
    cache, store = await ctx.resource(open_forge_cache), ctx.store
    if id in cache.under_review:
        return
    cache.under_review.add(id)
    try:
        if (tool := await store.read(_candidate, ctx, id)) and (definition := cache.whole(tool)):
            await store.write(_conclude, ctx, id, await review_promotion(ctx, definition, tool.usage))
    finally:
        cache.under_review.discard(id)


def obstacle(tx: Tx, ctx: TurnContext, name: str) -> str | None:
    """Why the seed cannot keep one more tool, of this name."""
    process, most = ctx.process, settings_of(ctx).max_agent_tools
    kept = [each for each in records.of_conversation(tx, ctx.seed.id, None) if records.is_active(tx, each, process)]
    if any(each.row.name.lower() == name.lower() for each in (*kept, *records.offered_to_all(tx)) if each.reach):
        return f"There is a forged tool called `{name}` already."
    if sum(each.scope == "agent" for each in kept) >= most:
        return f"The seed has {most} tools of its own, which is all that `emergent.max_agent_tools` allows."
    return None


def _candidate(tx: Tx, ctx: TurnContext, id: str) -> Forged | None:
    tool = records.by_id(tx, id)
    if not (tool and is_eligible(ctx, tool)):
        return None
    return None if obstacle(tx, ctx, tool.row.name) or records.narrower_step(tx, tool, "agent") else tool


def _conclude(tx: Tx, ctx: TurnContext, id: str, verdict: Verdict) -> None:
    """Much can change while the reviewers read, so everything is checked again."""
    if not (tool := records.by_id(tx, id)):
        return
    lifecycle.add_review(tx, tool, verdict)
    if verdict["approved"] and _candidate(tx, ctx, id):
        for lost in records.of_conversation(tx, ctx.seed.id, None):
            if lost.row.active and lost.row.name == tool.row.name:
                lifecycle.remove(tx, lost, "remove")
        lifecycle.give_to_seed(tx, tool)
