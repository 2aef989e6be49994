"""The long backend: a program's turns in a store, run by the gateway's own worker."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from gateway.agent.loop.agent import Agent, ToolExecutor
from gateway.agent.loop.turn import Call, Deferred, Turn
from gateway.app.sdk import hitl_callback
from gateway.app.sdk.backends import conversations
from gateway.app.sdk.backends.provenance import Prover
from gateway.app.sdk.calls import users
from gateway.app.sdk.calls.invoke import Outcome
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.options.contract import Surface
from gateway.app.sdk.options.setup import Setup, TurnRequest
from gateway.core.addresses import PROGRAM
from gateway.core.errors import ActionError
from gateway.core.people import OPERATOR
from gateway.core.places import conversation_id
from gateway.core.tool.execution import Result
from gateway.hitl.approvals.decisions import Refusal
from gateway.pipeline.turns.runner import Middleware
from gateway.pipeline.turns.worker import Worker
from gateway.runtime.context import TurnContext
from gateway.runtime.runtime import Runtime
from gateway.storage.audit import chain
from gateway.storage.db.tables import Approval, Status, TurnRow, TurnStatus
from gateway.storage.db.transaction import Tx, new_id
from gateway.storage.queue.turns import RUNNABLE

LOOK_AGAIN = 0.1  # while another process runs the conversation


class Runner:
    def __init__(self, runtime: Runtime, worker: Worker, setup: Setup, prover: Prover) -> None:
        self.runtime, self._worker, self._setup, self._prover = runtime, worker, setup, prover
        self.closed = False
        self._durable = setup.surface is Surface.GATEWAY
        self._watches: dict[str, RunHooks] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._middleware, worker.prepare = worker.apply, self._prepare

    async def take(self, watch: RunHooks, text: str) -> Outcome:
        turn_request, runtime = watch.turn_request, self.runtime
        address, text = str(users.address_of(turn_request.requester, turn_request.session)), runtime.secrets.mask(text)
        turn = Turn(
            id=new_id(16), seed=turn_request.seed.id, requester=turn_request.requester, address=address, request=text
        )
        terms = (turn_request.untrusted, runtime.lease.process, watch.setup.guardrails, runtime.models.has_callback)
        return await self.follow(watch, turn, partial(runtime.store.write, conversations.accept, turn, *terms))

    async def follow(
        self, watch: RunHooks, turn: Turn, start: Callable[[], Awaitable[object]] | None = None
    ) -> Outcome:
        """Until it has ended or waits. `start` queues it, once the conversation's earlier callers are done."""
        runtime, conversation = self.runtime, conversation_id(turn.seed, turn.address)
        async with self._locks.setdefault(conversation, asyncio.Lock()):
            since, _ = await runtime.store.read(chain.head) if watch.setup.provenance else (0, "")
            self._watches[turn.id] = watch
            try:
                async with watch.in_time():
                    await self._drive(turn.id, conversation, start)
            finally:
                del self._watches[turn.id]
            how = (runtime.lease.process, watch.max_steps, watch.screens_answers)
            outcome = await runtime.store.write(conversations.collect, runtime.project, turn.id, *how)
        return await self._prover.proved(outcome, since) if watch.setup.provenance else outcome

    async def close(self) -> None:
        self.closed = True
        await self._worker.close(grace=0)
        await self.runtime.close()
        await self.runtime.models.close()

    async def _drive(self, turn: str, conversation: str, start: Callable[[], Awaitable[object]] | None) -> None:
        draining = None
        try:
            if start:
                await start()
            while True:
                if draining := self._worker.wake(conversation):
                    await asyncio.wait([draining])
                    draining.result()
                if await self.runtime.store.read(_is_put_down, turn):
                    return
                if self.closed:
                    raise ActionError("It was closed before the turn had ended.")
                await self.runtime.clock.sleep(LOOK_AGAIN)
        except asyncio.CancelledError:
            if start:  # one who only looks on stops nothing by leaving
                await self._stop(turn, conversation, draining)
            raise

    async def _stop(self, turn: str, conversation: str, draining: asyncio.Task[None] | None) -> None:
        """A Gateway lets a running tool finish, so that its outcome is known. An agent leaves nothing running."""
        await self.runtime.store.write(lambda tx: tx.update(TurnRow, {"id": turn, "status": RUNNABLE}, stopping=True))
        await self._worker.apply_stops()
        if self._durable:
            return
        if draining and draining.cancel():
            await asyncio.wait([draining])
        if ending := self._worker.wake(conversation):
            await asyncio.wait([ending])

    def _prepare(self, ctx: TurnContext) -> tuple[TurnContext, Middleware]:
        """A turn that resumes while nobody waits for it still gets the program's hooks and limits."""
        watch = self._watches.get(ctx.turn)
        if not watch and ctx.address.account == PROGRAM:
            watch = RunHooks(self._setup, TurnRequest(ctx.seed, "(resumed)", ctx.requester, ctx.address.thread or ""))
        return (replace(ctx, meter=watch.meter), partial(self._apply, watch)) if watch else (ctx, self._middleware)

    def _apply(self, watch: RunHooks, ctx: TurnContext, agent: Agent) -> Agent:
        if watch.setup.hitl or not self._durable:
            agent = replace(agent, executor=partial(self._reviewed, watch, agent.executor))
        return watch.apply(self._middleware(ctx, agent))

    async def _reviewed(self, watch: RunHooks, executor: ToolExecutor, turn: Turn, call: Call) -> Result | Deferred:
        while isinstance(result := await executor(turn, call), Deferred) and await self._decided(
            watch, result.approval
        ):
            turn = turn.replace(deferred=result)
        return result

    async def _decided(self, watch: RunHooks, id: str) -> bool:
        """`hitl` has one vote, the operator's. Where that is not enough, the call waits for the others."""
        runtime = self.runtime
        approval = await runtime.store.read(lambda tx: tx.one(Approval, id=id))
        if all(vote.real_id != OPERATOR.id for vote in approval.votes):
            decision = await watch.consult(hitl_callback.request_of(runtime.project, approval))
            refused = await hitl_callback.vote(runtime, approval, OPERATOR, decision)
            if isinstance(refused, Refusal) and (decision.arguments or not self._durable):
                await hitl_callback.vote(runtime, approval, OPERATOR, hitl_callback.Decision(False, refused.why))
        return await runtime.store.read(lambda tx: tx.one(Approval, id=id).status != Status.PENDING)


def _is_put_down(tx: Tx, turn: str) -> bool:
    if not (row := tx.get(TurnRow, id=turn)):
        raise ActionError("The turn was erased before it had ended.")
    return row.status in (TurnStatus.ENDED, TurnStatus.WAITING)
