"""A running gateway: its parts, started and stopped in order."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial

from channels.web.adapter import WebAdapter
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.core.tasks import repeating
from gateway.features.registry import FEATURES, hooks
from gateway.hitl.approvals import deadlines
from gateway.llm.client.pool import ModelPool
from gateway.ops import clock_changes
from gateway.ops.privacy import retention
from gateway.ops.reload import CHECK_EVERY, Reloader, note_config, prepare_models
from gateway.pipeline.accounts.states import held_accounts
from gateway.pipeline.accounts.supervisor import ORPHANS_EVERY, AccountSupervisor
from gateway.pipeline.turns import overruns
from gateway.pipeline.turns.queues import Queue, open_queue
from gateway.pipeline.turns.worker import Worker
from gateway.runtime.factory import build_runtime, open_adapters
from gateway.runtime.runtime import Runtime
from gateway.runtime.web_messages import WebMessageStore
from gateway.storage import project_data
from gateway.storage.db.database import StoreDown
from gateway.storage.db.transaction import DeliveryDue, Signal, StopAsked, TurnQueued
from gateway.storage.queue import idle_check, leases
from gateway.storage.telemetry import traces

log = logging.getLogger(__name__)

POLL_EVERY = 0.5
HEALTH_PATIENCE = 2  # a probe or a scrape must not wait for a database that hangs


class Service:
    """A running gateway.

    Signals wake its parts at once. Polling finds what other processes wrote, and whatever a fault left behind.
    """

    def __init__(self, runtime: Runtime, load: Callable[[], Project]) -> None:
        self.runtime, self.supervisor, self.worker = runtime, AccountSupervisor(runtime), Worker(runtime)
        self.reloader = Reloader(runtime, load)
        self.clock_watcher = clock_changes.ClockWatcher(runtime)
        self.retention = retention.RetentionJob(runtime)
        self._queue: Queue = self.worker
        self._stop_asked = asyncio.Event()

    async def is_ready(self) -> bool:
        """Whether the database works and every account is connected, by this process or another."""
        with contextlib.suppress(StoreDown, TimeoutError):
            held = await asyncio.wait_for(self.runtime.store.read(held_accounts), HEALTH_PATIENCE)
            states = {name: row.state for name, row in held.items()}
            states |= {name: connection.state for name, connection in self.supervisor.connections.items()}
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
            for start in hooks(lambda feature: feature.on_start):
                await start(runtime.services)
            await stack.enter_async_context(runtime.lease.kept())
            stack.push_async_callback(self.supervisor.close)
            stack.push_async_callback(overruns.close, runtime)
            self._queue = await stack.enter_async_context(open_queue(runtime, self.worker))
            stack.push_async_callback(self.supervisor.stop_listening)
            runtime.store.listeners.append(self._on_signal)
            await self.supervisor.keep()
            for job, period, woken_by in (
                (self.supervisor.keep, leases.RENEW_EVERY, None),
                (self.supervisor.fail_orphaned, ORPHANS_EVERY, None),
                (self.poll, POLL_EVERY, None),
                (self.worker.apply_stops, POLL_EVERY, self._stop_asked),
                (self.reloader.check, CHECK_EVERY, None),
                (self.clock_watcher.check, clock_changes.LOOK_EVERY, None),
                (self.retention.check, retention.LOOK_EVERY, None),
            ):
                await stack.enter_async_context(repeating(runtime.clock, job, period, woken_by))
            for feature in FEATURES:
                for name, period in feature.jobs.items():
                    routine = partial(feature.load(name), runtime.services)
                    await stack.enter_async_context(repeating(runtime.clock, routine, period))
            yield

    async def poll(self) -> None:
        store = self.runtime.store
        await overruns.collect(self.runtime)
        if not await store.read(idle_check.has_work):
            return
        await overruns.give_up_orphans(self.runtime)
        await self._queue.poll()
        await self.supervisor.poll()
        while due := await store.read(deadlines.due):
            await asyncio.gather(*(store.write(deadlines.bring_up_to_date, self.runtime.project, id) for id in due))

    def _on_signal(self, signal: Signal) -> None:
        if isinstance(signal, TurnQueued):
            self._queue.wake(signal.conversation)
        elif isinstance(signal, DeliveryDue):
            self.supervisor.wake(signal.account, signal.chat)
        elif isinstance(signal, StopAsked):
            self._stop_asked.set()


@contextlib.asynccontextmanager
async def open_runtime(
    project: Project, secrets: Secrets, clock: Clock, models: ModelPool | None = None
) -> AsyncIterator[Runtime]:
    """All that `run` needs, with its models warm. Nothing is connected yet."""
    secrets.add(project.secrets)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(project_data.sole_run(project))
        data = stack.enter_context(project_data.opened(project, clock, writes=True))
        if data.store.database.file:
            data.store.write_now(leases.end_earlier_runs)
        adapters = await stack.enter_async_context(open_adapters(project))
        adapters = {CONSOLE: WebAdapter(WebMessageStore(data.store)), **adapters}
        folder = project.settings.data_dir
        runtime = await stack.enter_async_context(
            build_runtime(project, data, secrets, clock, folder, models=models, adapters=adapters, serves=True)
        )
        await prepare_models(runtime, project)
        yield runtime
