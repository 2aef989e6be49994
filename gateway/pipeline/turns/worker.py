"""Runs conversations: the turns of each in order, and no conversation waiting for another."""

import asyncio
import contextlib
import logging
from collections.abc import Callable

from gateway.agent.loop.turn import Turn
from gateway.config.project import Seed
from gateway.pipeline.turns import endings
from gateway.pipeline.turns.relay import Relay
from gateway.pipeline.turns.runner import TurnOptions, TurnRunner
from gateway.runtime.runtime import Runtime
from gateway.storage.db.database import StoreDown
from gateway.storage.queue import turns
from gateway.storage.queue.leases import LostClaim
from gateway.storage.queue.turns import Claim, Suspect
from gateway.storage.telemetry import exceptions

log = logging.getLogger(__name__)

MOST_CONVERSATIONS = 2500  # past this, the backlog waits in the database
SET_ASIDE_AFTER = 5
STARTS_AT_ONCE = 6


class Worker:
    """The runner of queued turns. `options` gives those of a turn that a program submitted."""

    def __init__(self, runtime: Runtime, options: Callable[[Turn], TurnOptions | None]) -> None:
        self._runtime, self._store, self._options = runtime, runtime.store, options
        self._draining: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._runs: dict[str, TurnRunner] = {}
        self._quarantine, self._starts = asyncio.Lock(), asyncio.Semaphore(STARTS_AT_ONCE)
        self.closing = False

    def wake(self, conversation: str) -> asyncio.Task[None] | None:
        """Returns the task that runs the conversation until it has nothing queued, if there is room for one."""
        if conversation not in self._draining and len(self._draining) < MOST_CONVERSATIONS and not self.closing:
            self._draining[conversation] = asyncio.create_task(self._drain(conversation))
        if task := self._draining.get(conversation):
            self._woken.add(conversation)
        return task

    def task_of(self, conversation: str) -> asyncio.Task[None] | None:
        return self._draining.get(conversation)

    async def poll(self) -> None:
        """Find what other processes have queued, or left behind."""
        for conversation in await self._store.read(turns.conversations_with_work, MOST_CONVERSATIONS):
            self.wake(conversation)

    async def apply_stops(self) -> None:
        for turn in await self._store.read(turns.stopping) if self._runs else ():
            if run := self._runs.get(turn):
                run.interrupt()

    async def close(self, grace: float) -> None:
        """Running tools get `grace` seconds. Every other turn is handed back at once."""
        self.closing = True
        for run in self._runs.values():
            run.interrupt()
        if tasks := list(self._draining.values()):
            await asyncio.wait(tasks, timeout=grace)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=1)

    async def _drain(self, conversation: str) -> None:
        try:
            with contextlib.suppress(StoreDown):  # the turn is still in its row, and the next poll finds it
                while conversation in self._woken and not self.closing:
                    self._woken.discard(conversation)
                    if await self._run_next(conversation):
                        self._woken.add(conversation)
        finally:
            self._woken.discard(conversation)
            del self._draining[conversation]

    async def _run_next(self, conversation: str, apart: bool = False) -> bool:
        """Returns whether more were queued behind it. Any that are queued later wake the conversation."""
        claim = await self._store.write(turns.claim, conversation, self._runtime.lease.process, apart)
        if isinstance(claim, Suspect):
            async with self._quarantine:
                return not self.closing and await self._run_next(conversation, apart=True)
        if claim:
            async with self._starts:  # a few starts in each pass of the event loop, however many were claimed together
                await asyncio.sleep(0)
            with contextlib.suppress(LostClaim):
                await self._run(claim)
        return claim is not None and claim.has_followers

    async def _run(self, claim: Claim) -> None:
        project, seed = self._runtime.project, self._runtime.project.seeds.get(claim.conversation.seed)
        relay = await Relay.of(self._runtime, claim, seed) if seed else None
        if claim.row.stopping or self.closing:
            await self._store.write(endings.interrupt, project, claim)
        elif claim.paused and not relay:  # people go on talking to each other
            await self._store.write(endings.hold, project, claim)
        elif seed is None:
            notice = endings.wording_of(project, claim).say("seed_removed")
            await self._store.write(endings.fail, project, claim, notice, "seed removed")
        elif lacking := self._lacking(claim, seed):
            why = f"its program's {lacking[0]} is not in the process that took it over"
            await self._store.write(endings.fail, project, claim, f"This turn cannot go on: {why}.", why)
        elif claim.interruptions >= SET_ASIDE_AFTER:
            cause = f"it was cut off {claim.interruptions} times in a row, so it may be what crashes the gateway."
            await self._store.write(endings.set_aside, project, claim, cause)
        else:
            await self._supervise(claim, seed, relay)

    async def _supervise(self, claim: Claim, seed: Seed, relay: Relay | None) -> None:
        try:
            if relay:
                return await relay.run()
            options = self._options(claim.row.turn) or TurnOptions()
            run = self._runs[claim.row.id] = TurnRunner(self._runtime, claim, seed, options)
            await run.run()
        except (LostClaim, StoreDown):
            raise
        except Exception as error:
            log.exception("The turn %s failed", claim.row.id)
            cause = self._runtime.secrets.mask(exceptions.summary(error))
            await self._store.write(endings.set_aside, self._runtime.project, claim, cause)
        finally:
            self._runs.pop(claim.row.id, None)

    def _lacking(self, claim: Claim, seed: Seed) -> list[str]:
        """What the turn's program kept its text safe with, and this process does not have."""
        origin, here = claim.row.origin, [each.name for each in seed.settings.security.guardrails]
        model = ["model function"] if origin.model_function and not self._runtime.models.has_callback else []
        return [*(f"guardrail `{name}`" for name in origin.guardrails if name not in here), *model]
