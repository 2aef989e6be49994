"""From a conversation to the seed: after enough good uses, and if two reviewers agree."""

from gateway.forge import changes, records
from gateway.forge.judging import Verdict, review_promotion
from gateway.forge.records import Forged
from gateway.forge.smithy import open_smithy, settings_of
from gateway.mind.learning import manifest
from gateway.scene import Scene
from gateway.store.transaction import Tx


def has_earned_it(scene: Scene, tool: Forged) -> bool:
    """One that was forged under untrusted content needs a person, however well it has done."""
    threshold = settings_of(scene).promotion_threshold
    return (
        tool.scope == "session"
        and not (tool.untrusted or tool.ended)
        and tool.row.successes >= threshold.uses
        and tool.confidence > threshold.confidence
        and not manifest(scene.seed, scene.runtime.project.variables).forbids_change
    )


async def consider(scene: Scene, id: str) -> None:
    smithy, store = await scene.runtime.part(open_smithy), scene.runtime.store
    if id in smithy.under_review:
        return
    smithy.under_review.add(id)
    try:
        if (tool := await store.read(_candidate, scene, id)) and (definition := smithy.whole(tool)):
            await store.write(_conclude, scene, id, await review_promotion(scene, definition, tool.usage))
    finally:
        smithy.under_review.discard(id)


def obstacle(tx: Tx, scene: Scene, name: str) -> str | None:
    """Why the seed cannot keep one more tool, of this name."""
    process, most = scene.runtime.lease.process, settings_of(scene).max_agent_tools
    kept = [each for each in records.of_conversation(tx, scene.seed.id, None) if records.is_active(tx, each, process)]
    if any(each.row.name.lower() == name.lower() for each in (*kept, *records.offered_to_all(tx)) if each.reach):
        return f"There is a forged tool called `{name}` already."
    if sum(each.scope == "agent" for each in kept) >= most:
        return f"The seed has {most} tools of its own, which is all that `emergent.max_agent_tools` allows."
    return None


def _candidate(tx: Tx, scene: Scene, id: str) -> Forged | None:
    tool = records.by_id(tx, id)
    if not (tool and has_earned_it(scene, tool)):
        return None
    return None if obstacle(tx, scene, tool.row.name) or records.narrower_step(tx, tool, "agent") else tool


def _conclude(tx: Tx, scene: Scene, id: str, verdict: Verdict) -> None:
    """Much can change while the reviewers read, so everything is checked again."""
    if not (tool := records.by_id(tx, id)):
        return
    changes.add_review(tx, tool, verdict)
    if verdict["approved"] and _candidate(tx, scene, id):
        for lost in records.of_conversation(tx, scene.seed.id, None):
            if lost.row.active and lost.row.name == tool.row.name:
                changes.remove(tx, lost, "remove")
        changes.give_to_seed(tx, tool)
