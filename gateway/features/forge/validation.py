"""What a tool has to pass before it exists, whether a model wrote it or an operator brings it.

Test cases run before any review, so only what changes nothing and needs nobody's approval is really done.
"""

import asyncio
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import JsonValue

from gateway.core.tool.binding import with_bound
from gateway.core.tool.definition import Tool
from gateway.core.tool.execution import shorten
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.features.forge.cache import open_forge_cache
from gateway.features.forge.definition import Case, Definition, Sandbox, Step
from gateway.features.forge.judges import Verdict, review_creation
from gateway.features.forge.lifecycle import Rejected
from gateway.features.forge.modes import StepFailed, run_step, script_of
from gateway.features.forge.references import Absent, Known, NeedsSkippedStep
from gateway.features.forge.schemas import output_faults, schema_fault, signature_of
from gateway.features.forge.toolset import incompatibility
from gateway.hitl.approvals.verdicts import judge
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.security.guard.rules import Tier
from gateway.security.sandbox.pool import Denied, ScriptFailed
from gateway.storage.db.documents import CallRequest

LONGEST_SHOWN = 1000


async def vet(
    ctx: TurnContext, definition: Definition, tools: Mapping[str, Tool], context: BuiltInContext | None = None
) -> Verdict:
    """The judge's approval, or else `Rejected`. What costs least is checked first."""
    if definition.name.lower() in map(str.lower, (*tools, *ctx.project.code.tools)):
        raise Rejected(f"There is a tool called `{definition.name}` already. Choose another name.")
    if fault := await asyncio.to_thread(schema_fault, definition) or incompatibility(ctx, definition, tools):
        raise Rejected(fault)
    results = await TestCaseRunner(ctx, definition, tools, context).run()
    verdict = await review_creation(ctx, definition, results)
    if not verdict["approved"]:
        raise Rejected(f"The judge did not approve it. {verdict['reasoning']}".strip(), verdict)
    return verdict


@dataclass(frozen=True)
class TestCaseRunner:
    """The runner of a forged tool's test cases.

    `context` is the way to the tool executor. An import has none, so all the steps of a composed tool are skipped.
    """

    ctx: TurnContext
    definition: Definition
    tools: Mapping[str, Tool]
    context: BuiltInContext | None

    async def run(self) -> list[JsonValue]:
        """What the judge is told of each case. Raises `Rejected` at the first that fails."""
        code = self.definition.implementation
        if isinstance(code, Sandbox) and not self.definition.test_cases:
            try:
                await self._script(code, None)
            except ScriptFailed as error:
                raise Rejected(f"The code does not load: {error}") from None
        results: list[JsonValue] = []
        for number, case in enumerate(self.definition.test_cases, 1):
            try:
                results.append(await self._case(number, case))
            except BadArguments as error:
                raise Rejected(f"Test case {number} has an input that breaks `inputSchema`: {error}") from None
            except (ScriptFailed, StepFailed) as error:
                raise Rejected(f"Test case {number} failed: {error}") from None
        return results

    async def _case(self, number: int, case: Case) -> JsonValue:
        input, code = await signature_of(self.definition).check(case.input), self.definition.implementation
        output = await (self._script(code, input) if isinstance(code, Sandbox) else self._steps(number, input))
        if isinstance(output, Absent):
            return {"case": number, "skipped": "Its result depends on something that a test may not do."}
        if faults := await output_faults(self.definition, output):
            raise Rejected(f"Test case {number} gave an output that breaks `outputSchema`: {'; '.join(faults)}")
        if case.expected_output is not None and not same(output, case.expected_output):
            raise Rejected(f"Test case {number} gave {_shown(output)}, and not {_shown(case.expected_output)}.")
        return {"case": number, "passed": True, "output": _shown(output)}

    async def _script(self, sandbox: Sandbox, input: Arguments | None) -> JsonValue | Absent:
        """A request may have effects, and may carry data out, so a case that makes one is skipped."""
        requests: list[JsonValue] = []

        async def no_fetch(request: JsonValue) -> JsonValue:
            requests.append(None)
            raise Denied("nothing is fetched in a test")

        script = script_of(self.ctx, sandbox)
        script = replace(script, apis={name: no_fetch if name == "fetch" else api for name, api in script.apis.items()})
        try:
            output = await (await self.ctx.resource(open_forge_cache)).sandboxes.run(script, input)
        except ScriptFailed:
            if not requests:
                raise
        return Absent.SKIPPED if requests else output

    async def _steps(self, number: int, input: Arguments) -> JsonValue | Absent:
        outputs: list[JsonValue | Absent] = []
        for index, step in enumerate(self.definition.steps):
            try:
                arguments = Known(input, outputs).fill(step.input_mapping)
                outputs.append(await self._step(f"{number}.{index}", step, arguments))
            except NeedsSkippedStep:
                outputs.append(Absent.SKIPPED)
        return outputs[-1]

    async def _step(self, key: str, step: Step, given: Arguments) -> JsonValue | Absent:
        if not (tool := self.tools.get(step.tool)) or (tool.bound and not self.context):
            return Absent.SKIPPED
        try:
            arguments = await tool.signature.check(with_bound(tool, given, self.context) if self.context else given)
        except BadArguments as error:
            raise StepFailed(step, f"Its arguments are wrong: {error}") from None
        if self.context and await _runs_freely(self.context, tool, arguments):
            return await run_step(key, step, given, self.context)
        return Absent.SKIPPED


async def _runs_freely(context: BuiltInContext, tool: Tool, arguments: Arguments) -> bool:
    """The guard is asked ahead of the tool executor, so that a test leaves no card behind."""
    if not tool.read_only or tool.composite:
        return False
    turn, ctx = context.turn, context.turn_context
    facts = {"speakers": turn.speakers, "untrusted": context.untrusted, "suspicious": turn.suspicious}
    request = CallRequest(requester=turn.requester, address=turn.address, **facts)
    return (await ctx.store.read(judge, ctx.project, turn.seed, tool, arguments, request)).tier is Tier.RUN


def same(one: JsonValue, other: JsonValue) -> bool:
    """As JSON: true is not 1, the order of keys is nothing, and 0.1 + 0.2 is 0.3."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, bool) or isinstance(other, bool):
        return one is other
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-12)
    return one == other


def _shown(value: JsonValue) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), LONGEST_SHOWN)
