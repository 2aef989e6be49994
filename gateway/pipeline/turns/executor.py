"""The tool executor: every call of a gateway's turn passes the guard here, and is recorded before and after."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from pydantic import JsonValue, TypeAdapter

from channels.content import Reply
from gateway.agent.loop.subcalls import Scope, SubCallAborted, SubCallDeferred, SubCalls, SubCallState
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.core.people import Actor
from gateway.core.tool import execution
from gateway.core.tool.definition import Tool, ToolError
from gateway.core.tool.execution import Overrun, Result, SignInNeeded
from gateway.core.tool.signature import Arguments
from gateway.hitl.approvals import task_grants
from gateway.hitl.approvals.edits import Proposal
from gateway.pipeline.turns.calls import Allowed, Calls
from gateway.pipeline.turns.guardrails import TurnGuardrails
from gateway.pipeline.turns.links import GivenLinks
from gateway.pipeline.turns.toolset import Tools, toolset
from gateway.runtime.context import BuiltInContext, TurnContext
from gateway.runtime.identity import refresh_roles
from gateway.runtime.rooms import room_names
from gateway.runtime.runtime import Runtime
from gateway.security.guard.validation import resolve
from gateway.security.receipts import issue_receipt
from gateway.storage.db.tables import Approval, CallRow, Kind
from gateway.storage.db.transaction import Tx
from gateway.storage.queue import recap
from gateway.storage.queue.turns import Claim
from gateway.storage.telemetry import instrumentation

_PROGRESS = TypeAdapter(dict[str, SubCallState])


class Stopped(Exception):
    """An interruption. The requester has stopped the turn."""


class CallExecutor:
    """The tool executor.

    One call of the model's, with any that are nested in it. Inside `uninterruptible`, the turn is not interrupted.
    """

    def __init__(
        self, ctx: TurnContext, claim: Claim, turn: Turn, uninterruptible: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._ctx, self._runtime, self._claim = ctx, ctx.runtime, claim
        self._turn, self._uninterruptible = turn, uninterruptible
        self._progress = _PROGRESS.validate_python((turn.deferred and turn.deferred.progress) or {})
        self._rooms: dict[str, str] = {}
        self._under_way: dict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def through(self, call: Call, untrusted: bool = False, scope: Scope = dict) -> Result | Deferred:
        seed = self._ctx.seed
        with instrumentation.tool_call(seed.id, call.tool if call.tool in seed.tools else "other", call.id) as watched:
            result = await self._through(call, untrusted, scope)
            watched.outcome = "waiting" if isinstance(result, Deferred) else result.ending
            return result

    async def _through(self, call: Call, untrusted: bool, scope: Scope) -> Result | Deferred:
        tools = scope(await toolset(self._ctx))
        resolved = await resolve(tools, call.tool, call.arguments, self._ctx.tool_context(call.id))
        # Identical calls of parallel seats share one card, so the second has to wait for the first one's result.
        async with self._under_way[call.tool, "" if isinstance(resolved, str) else repr(sorted(resolved[1].items()))]:
            with self._uninterruptible():
                step = await self._admit(call, resolved, untrusted)
                if not isinstance(step, Allowed):
                    return self._with_progress(step)
                if step.tool.concurrent:
                    call.on_start()
                if not step.tool.composite:
                    return self._with_progress(await self._single(call, step, tools, untrusted))
        return await self._composite(call, step, tools, untrusted)

    def _with_progress(self, step: Result | Deferred) -> Result | Deferred:
        return step.model_copy(update={"progress": self._saved}) if isinstance(step, Deferred) else step

    async def _admit(
        self, call: Call, resolved: tuple[Tool, Arguments] | str, untrusted: bool
    ) -> Allowed | Result | Deferred:
        runtime, resolved = self._runtime, await self._prechecked(resolved)
        now = runtime.project.local_time(runtime.clock.now())
        context = self._ctx.tool_context(call.id)
        proposal = (
            resolved if isinstance(resolved, str) else await Proposal.of(*resolved, runtime.secrets, context, now)
        )
        if isinstance(proposal, Proposal):
            self._rooms |= await room_names(self._ctx, (self._turn.address, str(proposal.arguments.get("channel"))))
        voters = await _voters(runtime, self._turn, call)
        # The model wrote a step's reads before it saw any result. A nested call may have been written since.
        before_results = isinstance(proposal, Proposal) and proposal.tool.concurrent and not self._progress
        given = None
        if isinstance(proposal, Proposal) and proposal.tool.fetches:
            given = await self._given(untrusted, before_results).to_fetch(proposal.arguments[proposal.tool.fetches])
        # Last of all, or progress that a parallel step has saved meanwhile would be overwritten.
        calls = replace(self._calls(untrusted), given_address=given, before_results=before_results)
        if (step := await runtime.store.write(calls.admit, call, proposal, voters)) is None:
            raise Stopped
        return step

    async def _prechecked(self, resolved: tuple[Tool, Arguments] | str) -> tuple[Tool, Arguments] | str:
        """Nobody is asked about a call that cannot work. The tool checks again when it runs."""
        if not isinstance(resolved, str) and resolved[0].precheck:
            try:
                return resolved[0], await resolved[0].precheck(self._ctx, resolved[1]) or resolved[1]
            except ToolError as error:
                return self._runtime.secrets.mask(f"Error: {error}")
        return resolved

    async def _single(self, call: Call, go: Allowed, tools: Tools, untrusted: bool) -> Result | Deferred:
        left: list[Overrun] = []
        try:
            result = await self._run(call, go, tools, untrusted, left.append)
            if isinstance(result, SignInNeeded) and (service := go.tool.personal):
                postpone = self._calls(untrusted).postpone
                return await self._runtime.store.write_until_stored(postpone, call, service, result)
            running_in = self._runtime.lease.process if left and not go.tool.read_only else None
            return await self._finish(call, result, untrusted, running_in)
        finally:
            for overrun in left:  # only now, or its end could be recorded before its time-out
                self._runtime.overruns.append(overrun)

    async def _composite(self, call: Call, go: Allowed, tools: Tools, untrusted: bool) -> Result | Deferred:
        state = self._progress.setdefault(call.id, SubCallState(untrusted=untrusted))
        try:
            result = await self._run(call, go, tools, untrusted)
        except SubCallDeferred as waits:
            return Deferred(approval=waits.approval, progress=self._saved)
        except SubCallAborted as halted:
            raise halted.cause from None
        if result.ending != "done":
            ran = await self._runtime.store.read(recap.what_ran_under, self._turn.id, f"{call.id}/")
            result = replace(result, text=recap.sentences(result.text, ran))
        # A step whose outcome is unknown has a card of its own.
        ending: execution.Ending = "done" if result.ending == "done" else "failed"
        result = replace(result, ending=ending, untrusted=result.untrusted or state.untrusted, speakers=state.speakers)
        return await self._finish(call, result, untrusted)

    async def _run(
        self,
        call: Call,
        go: Allowed,
        tools: Tools,
        untrusted: bool,
        on_overrun: Callable[[Overrun], None] | None = None,
    ) -> Result:
        ctx = self._ctx
        context = replace(ctx.tool_context(call.id), approvers=go.approvers)
        timeout = go.tool.timeout or ctx.seed.settings.limits.tool_timeout
        if go.approvers and not self._runtime.stand_in:  # a scenario's approvals are only scripted
            sign, deadline = self._runtime.keys.sign, self._runtime.clock.now() + timeout
            context = replace(context, receipt=issue_receipt(sign, go.tool.name, go.arguments, context, deadline))
        if go.tool.signature.takes_subclass:
            subcalls = SubCalls(call.id, self.through, self._progress.get(call.id) or SubCallState(untrusted=untrusted))
            for_chat = partial(self._for_chat, untrusted)
            context = BuiltInContext(
                **vars(context),
                turn_context=ctx,
                turn=self._standing,
                tools=tools,
                subcalls=subcalls,
                for_chat=for_chat,
            )
        tool = self._runtime.stand_in(go.tool, call) if self._runtime.stand_in else go.tool
        clean_up = self._runtime.clock.timeouts.tool_clean_up
        return await execution.run(tool, go.arguments, context, timeout, self._runtime.secrets, on_overrun, clean_up)

    async def _for_chat(self, untrusted: bool, text: str) -> Reply | None:
        if (screened := await TurnGuardrails(self._ctx).output(self._turn, text)).blocked:
            return None
        return Reply(markdown=screened.text, links=await self._given(untrusted).clickable(screened.text))

    def _given(self, untrusted: bool, before_results: bool = False) -> GivenLinks:
        turn = self._turn.before_results() if before_results else self._turn
        return GivenLinks(self._ctx, self._claim.history, turn, untrusted)

    async def _finish(self, call: Call, result: Result, untrusted: bool, running_in: str | None = None) -> Result:
        return await self._runtime.store.write_until_stored(self._calls(untrusted).finish, call, result, running_in)

    def _calls(self, untrusted: bool) -> Calls:
        turn = self._standing.replace(deferred=Deferred(progress=self._saved)) if self._progress else self._turn
        return Calls(self._runtime.project, self._claim, turn, untrusted, rooms=self._rooms)

    @property
    def _standing(self) -> Turn:
        """The turn, with those whose words a nested call has recalled among its speakers."""
        recalled = (state.speakers for state in self._progress.values())
        return self._turn.replace(speakers=self._turn.speakers.union(*recalled))

    @property
    def _saved(self) -> JsonValue:
        return {call: state.model_dump(mode="json") for call, state in self._progress.items()} or None


async def _voters(runtime: Runtime, turn: Turn, call: Call) -> dict[str, Actor]:
    """A transaction cannot ask a platform, so voters' roles are looked up just before it."""
    votes = await runtime.store.read(_votes, turn.id, call.id) if runtime.project.roles else ()
    return {vote.id: await refresh_roles(runtime, vote) for vote in votes}


def _votes(tx: Tx, turn: str, call: str) -> tuple[Actor, ...]:
    """Those on the call's own request, or else those behind the task grants that may cover it."""
    row = tx.get(CallRow, id=call, started_at=None)
    own = tx.find(Approval, id=row.rationale.approved_in or row.approval, kind=Kind.CALL) if row else ()
    return tuple(vote for request in own or task_grants.given(tx, turn) for vote in request.votes)
