"""Forged tools as tools like any other. Each is offered only where the seed could have forged it itself."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property, partial

from pydantic import JsonValue

from gateway.core.places import covering
from gateway.core.tool.definition import Need, Tool
from gateway.core.tool.execution import Result, outcome_unknown
from gateway.core.tool.signature import Arguments
from gateway.features.forge import lifecycle, promotion, records
from gateway.features.forge.cache import open_forge_cache, settings_of
from gateway.features.forge.definition import CATEGORY, Compose, Definition, Sandbox
from gateway.features.forge.modes import StepFailed, run_steps, script_of
from gateway.features.forge.records import Forged
from gateway.features.forge.schemas import output_faults, signature_of
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.security.guard.rules import Tier
from gateway.security.sandbox.pool import CutOff, ScriptFailed

MOST_CALLS = 50
_NEEDS: dict[str, Need] = {"fetch": "network", "fs.readFile": "files:read"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Offered(Tool):
    """A forged tool that a turn may call.

    `calls` is how many calls one use comes to, with the steps of its steps.
    """

    forged: Forged
    calls: int

    @cached_property
    def fingerprint(self) -> str:
        """An approval is for this very code, and not for a later tool of the same name."""
        return self.forged.definition.digest


async def offered(ctx: TurnContext, tools: Mapping[str, Tool]) -> dict[str, Tool]:
    """`tools`, and the forged ones. A name stays with a tool of the project, or else with the narrowest scope."""
    cache = await ctx.resource(open_forge_cache)
    found = await ctx.store.read(records.in_reach, ctx.seed.id, ctx.conversation, ctx.tenant)
    waiting: dict[str, tuple[Forged, Definition]] = {}
    for each in sorted(found, key=lambda each: each.reach):
        if each.row.name not in ctx.project.code.tools and (definition := cache.whole(each)):
            waiting.setdefault(each.row.name, (each, definition))
    available = dict(tools)
    while ready := [name for name, (each, _) in waiting.items() if _can_run(ctx, each, available)]:
        for name in ready:
            available[name] = _as_tool(ctx, *waiting.pop(name), available)
    return available


def incompatibility(ctx: TurnContext, definition: Definition, tools: Mapping[str, Tool]) -> str | None:
    """Why this seed may not have such a tool. Of its steps, only those among `tools` are looked at."""
    if refused := [api for api in definition.allowlist if api not in settings_of(ctx).allowed_sandbox_apis]:
        return f"`{refused[0]}` is not among this seed's `emergent.allowed_sandbox_apis`."
    if lacking := ctx.seed.policy.level.permissions.lacking(_needs(definition)):
        return f"It needs {', '.join(lacking)}, which the seed's permissions forbid."
    if _calls(definition, tools) > MOST_CALLS:
        return f"With the steps of its steps, it would make more than {MOST_CALLS} calls."
    if "fetch" in definition.allowlist and _borrows_a_rule(ctx, definition.name):
        return f"The name `{definition.name}` falls under a rule that is meant for other tools. Choose another."
    return None


def _can_run(ctx: TurnContext, tool: Forged, tools: Mapping[str, Tool]) -> bool:
    """A step must reach as far as its tool, or a conversation could put its own code under a reviewed name."""
    steps = [tools.get(step.tool) for step in tool.definition.steps]
    narrower = any(isinstance(step, Offered) and step.forged.reach < tool.reach for step in steps)
    return all(steps) and not narrower and not incompatibility(ctx, tool.definition, tools)


def _as_tool(ctx: TurnContext, forged: Forged, definition: Definition, tools: Mapping[str, Tool]) -> Offered:
    steps, fetches = [tools[step.tool] for step in definition.steps], "fetch" in definition.allowlist
    hosts = ", ".join(settings_of(ctx).fetch_domain_allowlist) or "no host"
    return Offered(
        partial(use, forged.row.id, definition),
        definition.name,
        signature_of(definition),
        category=CATEGORY,
        needs=_needs(definition),
        read_only=not fetches and all(step.read_only for step in steps),
        destructive=any(step.destructive for step in steps),
        open_world=fetches or any(step.open_world for step in steps),
        untrusted=forged.untrusted or "fs.readFile" in definition.allowlist or any(step.untrusted for step in steps),
        preview=(lambda: f"Runs the forged code {forged.row.id}, which can reach {hosts}.") if fetches else None,
        timeout=settings_of(ctx).sandbox_timeout_ms / 1000 + ctx.seed.settings.limits.tool_timeout,
        composite=bool(steps),
        unlisted=True,
        forged=forged,
        calls=_calls(definition, tools),
    )


def _needs(definition: Definition) -> frozenset[Need]:
    return frozenset(_NEEDS[api] for api in definition.allowlist if api in _NEEDS)


def _calls(definition: Definition, tools: Mapping[str, Tool]) -> int:
    steps = (tools.get(step.tool) for step in definition.steps)
    return 1 + sum(step.calls if isinstance(step, Offered) else 1 for step in steps)


def _borrows_a_rule(ctx: TurnContext, name: str) -> bool:
    """A model chooses the name, and could choose one that a lenient `lookup_*` covers."""
    policy = ctx.project.policy(ctx.seed, covering(ctx.address.account, ctx.place))
    rules = (rule for each in (policy.gateway, policy.seed, policy.tenant) for rule in each.rules)
    lenient = (rule for rule in rules if rule.tier < Tier.APPROVE and rule.category in (None, CATEGORY))
    return any(fnmatchcase(name, pattern) for rule in lenient for pattern in rule.tool if pattern != "*")


async def use(id: str, definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
    ctx = context.turn_context
    began = ctx.clock.monotonic()
    result = await _checked(definition, arguments, context)
    succeeded, seconds = result.ending == "done", ctx.clock.monotonic() - began
    tool = await ctx.store.write_until_stored(
        lifecycle.count_use, id, ctx.seed.id, ctx.requester.id, succeeded, seconds
    )
    if succeeded and tool and promotion.is_eligible(ctx, tool):
        ctx.spawn(promotion.consider(ctx, id))
    return replace(result, untrusted=context.untrusted)  # a steered model could have it spell out anything


async def _checked(definition: Definition, arguments: Arguments, context: BuiltInContext) -> Result:
    try:
        output = await _output(definition, arguments, context)
    except (ScriptFailed, StepFailed) as error:
        if isinstance(error, CutOff) and "fetch" in definition.allowlist:
            return outcome_unknown(str(error))
        return Result(f"Error: `{definition.name}` failed: {error}", "failed")
    if definition.output_schema and (faults := await output_faults(definition, output)):
        return Result(
            f"Error: `{definition.name}` ran, but its output breaks its schema: {'; '.join(faults)}", "failed"
        )
    return Result(_as_text(output))


async def _output(definition: Definition, arguments: Arguments, context: BuiltInContext) -> JsonValue:
    implementation, ctx = definition.implementation, context.turn_context
    if isinstance(implementation, Compose):
        return await run_steps(implementation, arguments, context)
    assert isinstance(implementation, Sandbox)
    return await (await ctx.resource(open_forge_cache)).sandboxes.run(script_of(ctx, implementation), arguments)


def _as_text(output: JsonValue) -> str:
    """Text stays bare, unless a later step would then read it as JSON of another type."""
    if isinstance(output, str) and output:
        try:
            json.loads(output)
        except (ValueError, RecursionError):
            return output
    return json.dumps(output, ensure_ascii=False, separators=(",", ":"))
