"""For a client of the message store that is no gateway: while none is running, it runs its own conversation."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from channels.web.adapter import WebAdapter
from gateway.app.console.auth import console_token
from gateway.app.console.chat_client import ChatClient
from gateway.app.service import POLL_EVERY
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.core.tasks import repeating
from gateway.pipeline.accounts.supervisor import AccountSupervisor
from gateway.pipeline.turns.worker import Worker
from gateway.runtime.factory import open_offline_runtime
from gateway.runtime.runtime import Runtime
from gateway.runtime.web_messages import WebMessageStore
from gateway.storage.db.transaction import DeliveryDue, Signal, TurnQueued
from gateway.storage.queue import leases


@contextlib.asynccontextmanager
async def open_client(project: Project, secrets: Secrets, clock: Clock) -> AsyncIterator[Runtime]:
    """Unlike `open_runtime`, it takes no lock, loads no model, and has no account but the console's."""
    async with open_offline_runtime(project, secrets, clock) as runtime:
        if http := project.settings.http:
            console_token(http, runtime)
        runtime.adapters = {CONSOLE: WebAdapter(WebMessageStore(runtime.store))}
        yield runtime


class LocalWorker:
    """A worker for one conversation, while no gateway runs.

    A gateway may start or stop at any time, so call `check` again and again.
    """

    def __init__(self, room: ChatClient) -> None:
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
        supervisor, worker, woken = AccountSupervisor(runtime), Worker(runtime), asyncio.Event()

        async def poll() -> None:
            if await runtime.store.read(self._room.is_busy):
                worker.wake(conversation)
            await worker.apply_stops()
            await supervisor.poll()

        def on_signal(signal: Signal) -> None:
            if isinstance(signal, DeliveryDue):
                supervisor.wake(signal.account, signal.chat)
            elif not isinstance(signal, TurnQueued) or signal.conversation == conversation:
                woken.set()

        async with contextlib.AsyncExitStack() as stack:  # it unwinds from the bottom up
            stack.push_async_callback(runtime.models.close)
            seed = runtime.project.seeds[self._room.place.channel]
            await runtime.models.get(seed.settings.model or runtime.project.settings.model)
            await stack.enter_async_context(runtime.lease.kept())
            stack.push_async_callback(supervisor.close)
            stack.push_async_callback(worker.close, runtime.project.settings.shutdown_grace)
            stack.push_async_callback(supervisor.stop_listening)
            runtime.store.listeners.append(on_signal)
            stack.callback(runtime.store.listeners.remove, on_signal)
            await supervisor.keep()
            await stack.enter_async_context(repeating(runtime.clock, supervisor.keep, leases.RENEW_EVERY))
            await stack.enter_async_context(repeating(runtime.clock, poll, POLL_EVERY, woken))
            yield
