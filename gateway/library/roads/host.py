"""The long road: a program's turns in a store, run by the gateway's own worker."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from weakref import WeakValueDictionary

from gateway.approvals.deciding import Refusal
from gateway.audit import chain
from gateway.basics.addresses import PROGRAM
from gateway.basics.errors import ActionError
from gateway.basics.people import OPERATOR
from gateway.library import reviewing
from gateway.library.calls import users
from gateway.library.calls.calling import Outcome
from gateway.library.calls.metering import METER
from gateway.library.calls.watch import Watch
from gateway.library.options.contract import Surface
from gateway.library.options.setup import Errand, Setup
from gateway.library.roads import conversations
from gateway.library.roads.provenance import Prover
from gateway.loop.agent import Agent, Door
from gateway.loop.turn import Call, Parked, Turn
from gateway.places import conversation_id
from gateway.running.worker import Worker
from gateway.runtime import Runtime
from gateway.scene import Scene
from gateway.store.tables import Approval, Status, TurnRow, TurnStatus
from gateway.store.transaction import Tx, new_id
from gateway.teams.launches import TURN_BUDGET
from gateway.tools.running import Result
from gateway.work.turns import RUNNABLE

LOOK_AGAIN = 0.1  # while another process runs the conversation


class Host:
    def __init__(self, runtime: Runtime, worker: Worker, setup: Setup, prover: Prover) -> None:
        self.runtime, self._worker, self._setup, self._prover = runtime, worker, setup, prover
        self.closed = False
        self._durable = setup.surface is Surface.GATEWAY
        self._watches: dict[str, Watch] = {}
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._faculties, worker.equip = worker.equip, self._equip

    async def take(self, watch: Watch, text: str) -> Outcome:
        errand, runtime = watch.errand, self.runtime
        address, text = str(users.address_of(errand.requester, errand.session)), runtime.secrets.mask(text)
        turn = Turn(id=new_id(16), seed=errand.seed.id, requester=errand.requester, address=address, request=text)
        terms = (errand.untrusted, runtime.lease.process, watch.setup.guardrails, runtime.models.has_callback)
        return await self.follow(watch, turn, partial(runtime.store.write, conversations.accept, turn, *terms))

    async def follow(self, watch: Watch, turn: Turn, start: Callable[[], Awaitable[object]] | None = None) -> Outcome:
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
        await self._worker.heed_stops()
        if self._durable:
            return
        if draining and draining.cancel():
            await asyncio.wait([draining])
        if ending := self._worker.wake(conversation):
            await asyncio.wait([ending])

    def _equip(self, scene: Scene, agent: Agent) -> Agent:
        """A turn that resumes while nobody waits for it still gets the program's hooks and limits."""
        watch = self._watches.get(scene.turn)
        if not watch and scene.address.account == PROGRAM:
            watch = Watch(self._setup, Errand(scene.seed, "(resumed)", scene.requester, scene.address.thread or ""))
        METER.set(watch.meter if watch else None)
        TURN_BUDGET.set(watch.left if watch else None)
        if not watch:
            return self._faculties(scene, agent)
        if watch.setup.hitl or not self._durable:
            agent = replace(agent, door=partial(self._reviewed, watch, agent.door))
        return watch.equip(self._faculties(scene, agent))

    async def _reviewed(self, watch: Watch, door: Door, turn: Turn, call: Call) -> Result | Parked:
        while isinstance(result := await door(turn, call), Parked) and await self._decided(watch, result.approval):
            turn = turn.replace(parked=result)
        return result

    async def _decided(self, watch: Watch, id: str) -> bool:
        """`hitl` has one vote, the operator's. Where that is not enough, the call waits for the others."""
        runtime = self.runtime
        approval = await runtime.store.read(lambda tx: tx.one(Approval, id=id))
        if all(vote.real_id != OPERATOR.id for vote in approval.votes):
            decision = await watch.consult(reviewing.request_of(runtime.project, approval))
            refused = await reviewing.vote(runtime, approval, OPERATOR, decision)
            if isinstance(refused, Refusal) and (decision.arguments or not self._durable):
                await reviewing.vote(runtime, approval, OPERATOR, reviewing.Decision(False, refused.why))
        return await runtime.store.read(lambda tx: tx.one(Approval, id=id).status != Status.PENDING)


def _is_put_down(tx: Tx, turn: str) -> bool:
    if not (row := tx.get(TurnRow, id=turn)):
        raise ActionError("The turn was erased before it had ended.")
    return row.status in (TurnStatus.ENDED, TurnStatus.WAITING)
