"""For a client of the board that is no gateway: while none is running, it runs its own conversation."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from channels.web.adapter import WebAdapter
from gateway.accounts.keeper import Keeper
from gateway.basics.addresses import CONSOLE
from gateway.basics.clock import Clock
from gateway.basics.routines import repeating
from gateway.basics.secrets import Secrets
from gateway.board import StoredBoard
from gateway.bystander import open_bystander
from gateway.config.project import Project
from gateway.console.room import Room
from gateway.console.token import console_token
from gateway.running.worker import Worker
from gateway.runtime import Runtime
from gateway.service import POLL_EVERY
from gateway.store.transaction import PostDue, Signal, TurnQueued
from gateway.work import leases


@contextlib.asynccontextmanager
async def open_client(project: Project, secrets: Secrets, clock: Clock) -> AsyncIterator[Runtime]:
    """Unlike `open_runtime`, it takes no lock, loads no model, and has no account but the console's."""
    async with open_bystander(project, secrets, clock) as runtime:
        if http := project.settings.http:
            console_token(http, runtime)
        runtime.adapters = {CONSOLE: WebAdapter(StoredBoard(runtime.store))}
        yield runtime


class StandIn:
    """A gateway may start or stop at any time, so call `check` again and again."""

    def __init__(self, room: Room) -> None:
        self._room, self._runtime = room, room.runtime
        self._duty = contextlib.AsyncExitStack()
        self.on_duty = False

    async def check(self, needed: bool) -> None:
        """Taking over loads a model, so it waits until that is `needed`."""
        if await self._runtime.store.read(leases.serving):
            await self.close()
        elif needed and not self.on_duty:
            await self._duty.enter_async_context(self._running())
            self.on_duty = True

    async def close(self) -> None:
        self.on_duty = False
        await self._duty.aclose()

    @contextlib.asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        runtime, conversation = self._runtime, self._room.conversation
        keeper, worker, woken = Keeper(runtime), Worker(runtime), asyncio.Event()

        async def poll() -> None:
            if await runtime.store.read(self._room.is_busy):
                worker.wake(conversation)
            await worker.heed_stops()
            await keeper.poll()

        def on_signal(signal: Signal) -> None:
            if isinstance(signal, PostDue):
                keeper.wake(signal.account, signal.chat)
            elif not isinstance(signal, TurnQueued) or signal.conversation == conversation:
                woken.set()

        async with contextlib.AsyncExitStack() as stack:  # it unwinds from the bottom up
            stack.push_async_callback(runtime.models.close)
            seed = runtime.project.seeds[self._room.place.channel]
            await runtime.models.get(seed.settings.model or runtime.project.settings.model)
            await stack.enter_async_context(runtime.lease.kept())
            stack.push_async_callback(keeper.close)
            stack.push_async_callback(worker.close, runtime.project.settings.shutdown_grace)
            stack.push_async_callback(keeper.stop_listening)
            runtime.store.listeners.append(on_signal)
            stack.callback(runtime.store.listeners.remove, on_signal)
            await keeper.keep()
            await stack.enter_async_context(repeating(runtime.clock, keeper.keep, leases.RENEW_EVERY))
            await stack.enter_async_context(repeating(runtime.clock, poll, POLL_EVERY, woken))
            yield
