"""How a tool comes to exist: `forge_tool` registers one for its conversation, and an import one for the seed."""

import json
from fnmatch import fnmatchcase

from gateway.core.tool.execution import Result
from gateway.features.cognition.learning import refusal
from gateway.features.forge import lifecycle, records
from gateway.features.forge.cache import ForgeCache, open_forge_cache, settings_of
from gateway.features.forge.definition import Definition, Redacted, Sandbox
from gateway.features.forge.judges import Verdict
from gateway.features.forge.lifecycle import Rejected
from gateway.features.forge.packages import Imported
from gateway.features.forge.promotion import obstacle
from gateway.features.forge.records import Forged
from gateway.features.forge.toolset import Offered, offered
from gateway.features.forge.validation import vet
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.storage.db.tables import Status, TurnRow
from gateway.storage.db.transaction import Tx


async def forge(sent: Definition, context: BuiltInContext) -> Result:
    ctx, store = context.turn_context, context.turn_context.store
    cache = await ctx.resource(open_forge_cache)
    definition = cache.sources.restored(ctx.conversation, sent)
    try:
        tool = await _forged(cache, definition, context)
    except Rejected as rejection:
        why = ctx.secrets.mask(str(rejection))
        await store.write(lifecycle.reject, ctx.seed.id, ctx.requester.id, definition, why)
        answer = {"success": False, "error": why} | ({"verdict": rejection.verdict} if rejection.verdict else {})
        return Result(json.dumps(answer, ensure_ascii=False), "failed")
    summary = {"name": tool.row.name, "description": definition.description, "tier": tool.scope}
    answer = {"success": True, "toolId": tool.row.id, "tool": summary, "verdict": tool.row.verdicts[0]}
    return Result(json.dumps(answer, ensure_ascii=False))


async def _forged(cache: ForgeCache, definition: Definition, context: BuiltInContext) -> Forged:
    ctx, store = context.turn_context, context.turn_context.store
    if why := refusal(ctx, context.turn.speakers):
        raise Rejected(why)
    if isinstance(definition.implementation, Redacted):
        raise Rejected("That is a hash which stands for code, and the code is not kept. Send it in full, as `code`.")
    earlier = await store.read(records.of_conversation, ctx.seed.id, ctx.conversation)
    if done := next((each for each in earlier if each.row.call == context.call_id), None):  # just before a crash
        return done
    if missing := next((step.tool for step in definition.steps if step.tool not in context.tools), None):
        raise Rejected(f"There is no tool `{missing}` here. A step can call only a tool that you have.")
    spent = [each for each in earlier if each.ended or _is_replaced(cache, each, definition)]
    await store.read(_check_room, ctx, spent, definition.name)
    verdict = await vet(ctx, definition, context.tools, context)
    tool = await store.write(_register, context, definition, verdict, spent)
    if tool.row.holder and isinstance(definition.implementation, Sandbox):
        cache.sources.kept[tool.row.id] = definition.implementation.code
    return tool


def _is_replaced(cache: ForgeCache, tool: Forged, definition: Definition) -> bool:
    """One whose source is lost gives its name to the tool that is forged in its place."""
    return tool.row.active and tool.row.name == definition.name and not cache.whole(tool)


def _check_room(tx: Tx, ctx: TurnContext, spent: list[Forged], name: str) -> None:
    """A conversation runs one call at a time, so this still holds when the judge has answered."""
    process, most = ctx.process, settings_of(ctx).max_session_tools
    gone = {each.row.id for each in spent}
    found = records.of_conversation(tx, ctx.seed.id, ctx.conversation)
    live = [each for each in found if each.row.id not in gone and records.is_active(tx, each, process)]
    if any(each.row.name.lower() == name.lower() for each in live):
        raise Rejected(f"There is a tool called `{name}` already. Choose another name.")
    if sum(each.scope == "session" for each in live) >= most:
        raise Rejected(f"This conversation has forged {most} tools, which is the limit. /new starts afresh.")


def _register(tx: Tx, context: BuiltInContext, definition: Definition, verdict: Verdict, spent: list[Forged]) -> Forged:
    ctx = context.turn_context
    for each in spent:
        if (now := records.by_id(tx, each.row.id)) and now.scope == "session" and now.sharing != Status.PENDING:
            lifecycle.remove(tx, now, "cleanup" if now.ended else "remove")
    stored = definition if settings_of(ctx).persist_sandbox_source else definition.redacted
    turn = tx.get(TurnRow, id=ctx.turn)
    return lifecycle.register(
        tx,
        "emergent",
        stored,
        seed=ctx.seed.id,
        person=ctx.requester.id,
        tenant=ctx.tenant,
        conversation=ctx.conversation,
        position=turn.position if turn else 1,
        call=context.call_id,
        origin=f"Forged by the seed {ctx.seed.id}.",
        verdicts=[verdict],
        untrusted=context.untrusted or context.turn.suspicious,
        holder=ctx.process if isinstance(stored.implementation, Redacted) else None,
    )


async def adopt(ctx: TurnContext, package: Imported) -> Forged:
    """Raises `Rejected`. Nothing that the package says of its tool is believed: it is tested and judged here.

    The tool belongs to the seed at once, since an operator brought it.
    """
    store, definition = ctx.store, package.definition
    try:
        if isinstance(definition.implementation, Sandbox) and not settings_of(ctx).persist_sandbox_source:
            raise Rejected("Its source would be lost at once. Turn on `emergent.persist_sandbox_source` for this seed.")
        await store.read(_check_seed_room, ctx, definition)
        everything = await offered(ctx, ctx.seed.tools)
        tools = {name: tool for name, tool in everything.items() if not isinstance(tool, Offered) or tool.forged.reach}
        for step in definition.steps:
            if step.tool not in tools and not _may_be_remote(ctx, step.tool):
                raise Rejected(f"Its step `{step.name}` calls `{step.tool}`, which this seed does not have.")
        return await store.write(_register_imported, ctx, package, await vet(ctx, definition, tools))
    except Rejected as rejection:
        await store.write(lifecycle.reject, ctx.seed.id, ctx.requester.id, definition, str(rejection))
        raise


def _may_be_remote(ctx: TurnContext, name: str) -> bool:
    """A command connects to no MCP server, so it knows their tools only by the seed's patterns."""
    servers = ctx.project.settings.tools.mcp
    is_listed = any(fnmatchcase(name, pattern) for pattern in ctx.seed.settings.tools)
    return is_listed and name.startswith(tuple(f"{server}_" for server in servers))


def _check_seed_room(tx: Tx, ctx: TurnContext, definition: Definition) -> None:
    if why := obstacle(tx, ctx, definition.name):
        raise Rejected(why)


def _register_imported(tx: Tx, ctx: TurnContext, package: Imported, verdict: Verdict) -> Forged:
    _check_seed_room(tx, ctx, package.definition)
    facts = {"seed": ctx.seed.id, "person": ctx.requester.id, "origin": package.origin, "verdicts": [verdict]}
    return lifecycle.register(tx, "emergent_import", package.definition, **facts)
