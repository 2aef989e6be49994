"""The short backend, for a turn that needs no store: the same loop, guard and screens, with its state in memory.

It exists for speed. A plain `generate_text` should not pay for tables, a signing key and an audit chain.
"""

from collections import Counter
from dataclasses import replace
from functools import partial

from gateway.agent.loop.advance import advance
from gateway.agent.loop.agent import Agent
from gateway.agent.loop.events import Answered, Event, Text
from gateway.agent.loop.prompt import Prompt
from gateway.agent.loop.turn import Call, Item, Turn
from gateway.app.sdk import hitl_callback
from gateway.app.sdk.calls import users
from gateway.app.sdk.calls.invoke import Outcome, said_so_far
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.results import ApprovalRequest, ToolCall
from gateway.core.clock import Clock
from gateway.core.people import OPERATOR
from gateway.core.tool import execution
from gateway.core.tool.definition import File, Tool, ToolContext
from gateway.core.tool.execution import Result
from gateway.core.tool.signature import Arguments, BadArguments
from gateway.hitl.approvals.edits import Proposal
from gateway.llm.client.client import ChatModel, question
from gateway.llm.client.fallback import FallbackChain, answer_of, without_retries
from gateway.llm.client.meter import Meter
from gateway.llm.client.pool import ModelPool
from gateway.pipeline.turns.answers import WITHHELD
from gateway.pipeline.turns.guardrails import guardrail_runner, judge_of
from gateway.pipeline.turns.user_input import BLOCKED
from gateway.security.guard.decision import Facts, Verdict, decide
from gateway.security.guard.rules import Tier
from gateway.security.guard.validation import resolve
from gateway.security.guardrails.interface import GuardrailContext
from gateway.storage.db.transaction import new_id


class _Metered:
    def __init__(self, meter: Meter, role: str, model: ChatModel) -> None:
        self.name, self.sees_images, self.reply = model.name, model.sees_images, partial(meter.reply, model, role)


class DirectTurn:
    """One turn. Close its `models` afterwards."""

    def __init__(self, watch: RunHooks, system: str) -> None:
        setup, clock = watch.setup, Clock()
        self._watch, self._seed, self._system = watch, watch.turn_request.seed, setup.secrets.mask(system)
        self.models = ModelPool(setup.secrets, clock, setup.callback)
        self.screen = guardrail_runner(setup.project, self._seed, self._judge, clock)
        self._executor = _Executor(watch)
        requester, session = watch.turn_request.requester, watch.turn_request.session
        address = str(users.address_of(requester, session))
        self._turn = Turn(id=new_id(16), seed=self._seed.id, requester=requester, address=address, request="")

    @property
    def context(self) -> GuardrailContext:
        turn = self._turn
        sources = tuple(message["content"] for message in turn.messages("tool"))
        return GuardrailContext(turn.seed, turn.requester.id, turn.address, turn.request, sources)

    async def take(self, watch: RunHooks, text: str) -> Outcome:
        outcome = None
        async with watch.in_time():
            outcome = await self._screened(text)
        outcome = outcome or self._unanswered()
        return replace(outcome, guarded=self._executor.guarded, files=tuple(self._executor.files))

    async def _screened(self, text: str) -> Outcome:
        self._turn = self._turn.replace(request=text)
        if (asked := await self.screen.input(text, self.context)).blocked:
            return Outcome(self._turn, "blocked", BLOCKED)
        request = Item(message={"role": "user", "content": asked.text}, author=self._turn.requester)
        self._turn = self._turn.replace(request=asked.text, suspicious=asked.suspicious).add(request)
        if not isinstance(last := await self._advanced(), Answered):
            return self._unanswered()
        answer = await self.screen.output(last.text, self.context)
        return Outcome(self._turn, "blocked", WITHHELD) if answer.blocked else Outcome(self._turn, "stop", answer.text)

    async def _advanced(self) -> Event:
        settings, chunks = self._seed.settings, 0
        chain = [await self.models.get(model) for model in (settings.model, *settings.models.fallback)]
        tools, stream = list(self._seed.tools.values()), self.screen.allows_streaming
        agent = Agent(
            FallbackChain([_Metered(self._watch.meter, "chat", model) for model in without_retries(chain)]),
            self._executor,
            tools,
            [self._instruct],
            stream=stream,
        )
        async for event in advance(self._turn, self._watch.apply(agent)):
            self._turn = event.turn
            if isinstance(event, Text) and settings.security.guardrails:
                await self.screen.chunk(event.text, self.context, chunks := chunks + 1)
        return event

    def _unanswered(self) -> Outcome:
        text = said_so_far(self._turn, self._watch.screens_answers)
        return Outcome(self._turn, "limit" if self._watch.halt else "tool-calls", text)

    async def _instruct(self, turn: Turn, prompt: Prompt) -> Prompt:
        return prompt.instruct(self._system)

    async def _judge(self, system: str, text: str) -> str:
        judge = judge_of(self._watch.setup.project, self._seed)
        return await answer_of(
            _Metered(self._watch.meter, "judge", await self.models.get(judge)), question(system, text)
        )


class _Executor:
    """A rule's `limit` and an unknown outcome count for as long as the turn lasts."""

    def __init__(self, watch: RunHooks) -> None:
        self._watch, self._seed, self._secrets = watch, watch.turn_request.seed, watch.setup.secrets
        self._uses: Counter[str] = Counter()
        self._unsettled: set[str] = set()
        self.guarded: dict[str, ToolCall] = {}
        self.files: list[File] = []

    async def __call__(self, turn: Turn, call: Call) -> Result:
        if isinstance(resolved := await resolve(self._seed.tools, call.tool, call.arguments), str):
            return Result(resolved, "failed")
        tool, arguments = resolved
        verdict = self._judge(turn, tool, arguments)
        approvers: tuple[str, ...] = ()
        if verdict.tier is Tier.APPROVE:
            decision = await self._watch.consult(await self._request(turn, call, tool, arguments, verdict))
            if not decision.approved:
                note = f" Note: {self._secrets.mask(str(decision.reason))}" if decision.reason else ""
                return Result(f"The reviewers denied this call, so it did not run.{note}", "failed")
            try:
                arguments = await hitl_callback.edited(tool, arguments, decision)
            except BadArguments as error:
                return Result(f"The edited arguments are wrong, so it did not run: {error}", "failed")
            verdict, approvers = self._judge(turn, tool, arguments), (OPERATOR.id,)
        if verdict.tier is Tier.DENY:
            return execution.refused(verdict.reasons)
        self._uses.update(verdict.counted)
        result = await self._run(
            tool, arguments, ToolContext(turn.seed, turn.requester.id, turn.address, call.id, approvers)
        )
        if arguments != resolved[1]:
            result = execution.with_edit(result, arguments)
        self.guarded[call.id] = ToolCall(tool.name, arguments, result.text, result.ending == "done")
        return result

    def _judge(self, turn: Turn, tool: Tool, arguments: Arguments) -> Verdict:
        requester = frozenset([turn.requester.id])
        facts = Facts(
            requester=requester,
            speakers=frozenset([requester]),
            untrusted=turn.untrusted,
            suspicious=turn.suspicious,
            unsettled=tool.name in self._unsettled,
            uses=self._uses,
        )
        return decide(tool, arguments, self._watch.setup.project.policy(self._seed), facts)

    async def _request(
        self, turn: Turn, call: Call, tool: Tool, arguments: Arguments, verdict: Verdict
    ) -> ApprovalRequest:
        preview = (await Proposal.of(tool, arguments, self._secrets)).preview
        about = (turn.seed, turn.requester.id, turn.request)
        return ApprovalRequest(call.id, tool.name, arguments, verdict.reasons, preview, *about)

    async def _run(self, tool: Tool, arguments: Arguments, context: ToolContext) -> Result:
        result = await execution.run(tool, arguments, context, self._seed.settings.limits.tool_timeout, self._secrets)
        if result.ending == "unknown":
            self._unsettled.add(tool.name)
        self.files += result.files
        return result
