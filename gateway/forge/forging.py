"""A call of `forge_tool`: validate, test, judge, and register the tool for this conversation."""

import json

from gateway.forge import changes, records
from gateway.forge.changes import Rejected
from gateway.forge.definition import Definition, Redacted, Sandbox
from gateway.forge.judging import Verdict
from gateway.forge.records import Forged
from gateway.forge.smithy import Smithy, open_smithy, settings_of
from gateway.forge.vetting import vet
from gateway.mind.learning import refusal
from gateway.scene import BuiltInContext, Scene
from gateway.store.tables import Status, TurnRow
from gateway.store.transaction import Tx
from gateway.tools.running import Result


async def forge(sent: Definition, context: BuiltInContext) -> Result:
    scene, store = context.scene, context.scene.runtime.store
    smithy = await scene.runtime.part(open_smithy)
    definition = smithy.sources.restored(scene.conversation, sent)
    try:
        tool = await _forged(smithy, definition, context)
    except Rejected as rejection:
        why = scene.runtime.secrets.mask(str(rejection))
        await store.write(changes.reject, scene.seed.id, scene.requester.id, definition, why)
        answer = {"success": False, "error": why} | ({"verdict": rejection.verdict} if rejection.verdict else {})
        return Result(json.dumps(answer, ensure_ascii=False), "failed")
    summary = {"name": tool.row.name, "description": definition.description, "tier": tool.scope}
    answer = {"success": True, "toolId": tool.row.id, "tool": summary, "verdict": tool.row.verdicts[0]}
    return Result(json.dumps(answer, ensure_ascii=False))


async def _forged(smithy: Smithy, definition: Definition, context: BuiltInContext) -> Forged:
    scene, store = context.scene, context.scene.runtime.store
    if why := refusal(scene, context.turn.speakers):
        raise Rejected(why)
    if isinstance(definition.implementation, Redacted):
        raise Rejected("That is a hash which stands for code, and the code is not kept. Send it in full, as `code`.")
    earlier = await store.read(records.of_conversation, scene.seed.id, scene.conversation)
    if done := next((each for each in earlier if each.row.call == context.call_id), None):  # just before a crash
        return done
    if missing := next((step.tool for step in definition.steps if step.tool not in context.tools), None):
        raise Rejected(f"There is no tool `{missing}` here. A step can call only a tool that you have.")
    spent = [each for each in earlier if each.ended or _is_replaced(smithy, each, definition)]
    await store.read(_check_room, scene, spent, definition.name)
    verdict = await vet(scene, definition, context.tools, context)
    tool = await store.write(_register, context, definition, verdict, spent)
    if tool.row.holder and isinstance(definition.implementation, Sandbox):
        smithy.sources.kept.put(tool.row.id, definition.implementation.code)
    return tool


def _is_replaced(smithy: Smithy, tool: Forged, definition: Definition) -> bool:
    """One whose source is lost gives its name to the tool that is forged in its place."""
    return tool.row.active and tool.row.name == definition.name and not smithy.whole(tool)


def _check_room(tx: Tx, scene: Scene, spent: list[Forged], name: str) -> None:
    """A conversation runs one call at a time, so this still holds when the judge has answered."""
    process, most = scene.runtime.lease.process, settings_of(scene).max_session_tools
    gone = {each.row.id for each in spent}
    found = records.of_conversation(tx, scene.seed.id, scene.conversation)
    live = [each for each in found if each.row.id not in gone and records.is_active(tx, each, process)]
    if any(each.row.name.lower() == name.lower() for each in live):
        raise Rejected(f"There is a tool called `{name}` already. Choose another name.")
    if sum(each.scope == "session" for each in live) >= most:
        raise Rejected(f"This conversation has forged {most} tools, which is the limit. /new starts afresh.")


def _register(tx: Tx, context: BuiltInContext, definition: Definition, verdict: Verdict, spent: list[Forged]) -> Forged:
    scene, runtime = context.scene, context.scene.runtime
    for each in spent:
        if (now := records.by_id(tx, each.row.id)) and now.scope == "session" and now.sharing != Status.PENDING:
            changes.remove(tx, now, "cleanup" if now.ended else "remove")
    stored = definition if settings_of(scene).persist_sandbox_source else definition.redacted
    turn = tx.get(TurnRow, id=scene.turn)
    return changes.register(
        tx,
        "emergent",
        stored,
        seed=scene.seed.id,
        person=scene.requester.id,
        tenant=scene.tenant,
        conversation=scene.conversation,
        position=turn.position if turn else 1,
        call=context.call_id,
        origin=f"Forged by the seed {scene.seed.id}.",
        verdicts=[verdict],
        untrusted=context.untrusted or context.turn.suspicious,
        holder=runtime.lease.process if isinstance(stored.implementation, Redacted) else None,
    )
