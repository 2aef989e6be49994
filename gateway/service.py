"""A running gateway: its parts, started and stopped in order."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial

from channels.web.adapter import WebAdapter
from gateway import clock_changes, storage
from gateway.accounts.keeper import STRAYS_EVERY, Keeper
from gateway.accounts.states import held_accounts
from gateway.approvals import deadlines
from gateway.assembly import assembled, open_adapters
from gateway.basics.addresses import CONSOLE
from gateway.basics.clock import Clock
from gateway.basics.routines import repeating
from gateway.basics.secrets import Secrets
from gateway.board import StoredBoard
from gateway.config.project import Project
from gateway.discovery.selecting import warm_up
from gateway.knowledge import indexing
from gateway.mcp.servers import open_servers
from gateway.memory import recall
from gateway.models.pool import ModelPool
from gateway.posting import watcher
from gateway.privacy import janitor
from gateway.reloading import CHECK_EVERY, Reloader, note_config, prepare_models
from gateway.retrieval.index import KEEP_UP_EVERY
from gateway.running import overruns
from gateway.running.queues import Queue, open_queue
from gateway.running.worker import Worker
from gateway.runtime import Runtime
from gateway.scheduling.keeper import Timekeeper
from gateway.store.database import StoreDown
from gateway.store.transaction import PostDue, Signal, StopAsked, TurnQueued
from gateway.telemetry import traces
from gateway.work import idling, leases

log = logging.getLogger(__name__)

POLL_EVERY = 0.5
HEALTH_PATIENCE = 2  # a probe or a scrape must not wait for a database that hangs


class Service:
    """Signals wake its parts at once. Polling finds what other processes wrote, and whatever a fault left behind."""

    def __init__(self, runtime: Runtime, load: Callable[[], Project]) -> None:
        self.runtime, self.keeper, self.worker = runtime, Keeper(runtime), Worker(runtime)
        self.reloader = Reloader(runtime, load)
        self.timekeeper = Timekeeper(runtime)
        self.watcher = watcher.Watcher(runtime)
        self.clock_watcher = clock_changes.ClockWatcher(runtime)
        self.janitor = janitor.Janitor(runtime)
        self._queue: Queue = self.worker
        self._stop_asked = asyncio.Event()

    async def is_ready(self) -> bool:
        """Whether the database works and every account is connected, by this process or another."""
        with contextlib.suppress(StoreDown, TimeoutError):
            held = await asyncio.wait_for(self.runtime.store.read(held_accounts), HEALTH_PATIENCE)
            states = {name: row.state for name, row in held.items()}
            states |= {name: connection.state for name, connection in self.keeper.connections.items()}
            return self.runtime.store.writable and all(
                states.get(name) == "connected" for name in self.runtime.adapters
            )
        return False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        runtime = self.runtime
        async with contextlib.AsyncExitStack() as stack:  # it unwinds from the bottom up
            await stack.enter_async_context(traces.exporting(runtime.project.settings.telemetry.traces))
            await runtime.store.write(note_config, runtime.project)
            await self.clock_watcher.check()
            await runtime.part(open_servers)
            runtime.spawn(warm_up(runtime))
            await stack.enter_async_context(runtime.lease.kept())
            stack.push_async_callback(self.keeper.close)
            stack.push_async_callback(overruns.close, runtime)
            self._queue = await stack.enter_async_context(open_queue(runtime, self.worker))
            stack.push_async_callback(self.keeper.stop_listening)
            runtime.store.listeners.append(self._on_signal)
            await self.keeper.keep()
            for job, period, woken_by in (
                (self.keeper.keep, leases.RENEW_EVERY, None),
                (self.keeper.give_up_strays, STRAYS_EVERY, None),
                (self.poll, POLL_EVERY, None),
                (self.worker.heed_stops, POLL_EVERY, self._stop_asked),
                (self.reloader.check, CHECK_EVERY, None),
                (self.watcher.check, watcher.LOOK_EVERY, None),
                (self.clock_watcher.check, clock_changes.LOOK_EVERY, None),
                (self.janitor.check, janitor.LOOK_EVERY, None),
                (partial(recall.keep_up, runtime), KEEP_UP_EVERY, None),
                (partial(indexing.keep_up, runtime), KEEP_UP_EVERY, None),
            ):
                await stack.enter_async_context(repeating(runtime.clock, job, period, woken_by))
            await stack.enter_async_context(self.timekeeper.running())
            yield

    async def poll(self) -> None:
        store = self.runtime.store
        await overruns.collect(self.runtime)
        if not await store.read(idling.has_work):
            return
        await overruns.give_up_orphans(self.runtime)
        await self._queue.poll()
        await self.keeper.poll()
        while due := await store.read(deadlines.due):
            await asyncio.gather(*(store.write(deadlines.bring_up_to_date, self.runtime.project, id) for id in due))

    def _on_signal(self, signal: Signal) -> None:
        if isinstance(signal, TurnQueued):
            self._queue.wake(signal.conversation)
        elif isinstance(signal, PostDue):
            self.keeper.wake(signal.account, signal.chat)
        elif isinstance(signal, StopAsked):
            self._stop_asked.set()


@contextlib.asynccontextmanager
async def open_runtime(
    project: Project, secrets: Secrets, clock: Clock, models: ModelPool | None = None
) -> AsyncIterator[Runtime]:
    """All that `run` needs, with its models warm. Nothing is connected yet."""
    secrets.add(project.secrets)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(storage.sole_run(project))
        data = stack.enter_context(storage.opened(project, clock, writes=True))
        if data.store.database.file:
            data.store.write_now(leases.end_earlier_runs)
        adapters = await stack.enter_async_context(open_adapters(project))
        adapters = {CONSOLE: WebAdapter(StoredBoard(data.store)), **adapters}
        folder = project.settings.data_dir
        runtime = await stack.enter_async_context(
            assembled(project, data, secrets, clock, folder, models=models, adapters=adapters, serves=True)
        )
        await prepare_models(runtime, project)
        yield runtime
