"""A running gateway: its parts, started and stopped in order."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from channels.web.adapter import WebAdapter
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.core.tasks import repeating
from gateway.features.registry import FEATURES, hooks
from gateway.llm.client import native
from gateway.llm.client.backends import ModelCallback
from gateway.ops import clock_changes
from gateway.ops.privacy import retention
from gateway.ops.reload import CHECK_EVERY, Reloader, note_config, prepare_models
from gateway.pipeline.accounts.states import held_accounts
from gateway.pipeline.accounts.supervisor import ORPHANS_EVERY
from gateway.pipeline.engine import Defaults, Engine
from gateway.runtime.factory import build_runtime, open_adapters
from gateway.runtime.runtime import Runtime
from gateway.runtime.web_messages import WebMessageStore
from gateway.storage import project_data
from gateway.storage.db.database import StoreDown
from gateway.storage.queue import leases
from gateway.storage.telemetry import health, traces

log = logging.getLogger(__name__)

HEALTH_PATIENCE = 2  # a probe or a scrape must not wait for a database that hangs


class Service(Engine):
    """A running gateway: an engine that takes every conversation, and the background jobs around it."""

    def __init__(self, runtime: Runtime, load: Callable[[], Project], defaults: Defaults | None = None) -> None:
        super().__init__(runtime, defaults=defaults)
        self.reloader = Reloader(runtime, load)
        self.clock_watcher = clock_changes.ClockWatcher(runtime)
        self.retention = retention.RetentionJob(runtime)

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
            runtime.store.write_later(health.drop_lapsed)
            await runtime.store.write(note_config, runtime.project)
            await self.clock_watcher.check()
            for start in hooks(lambda feature: feature.on_start):
                await start(runtime.services)
            await stack.enter_async_context(super().running())
            for job, period in (
                (self.supervisor.fail_orphaned, ORPHANS_EVERY),
                (self.reloader.check, CHECK_EVERY),
                (self.clock_watcher.check, clock_changes.LOOK_EVERY),
                (self.retention.check, runtime.clock.timeouts.retention_poll),
            ):
                await stack.enter_async_context(repeating(runtime.clock, job, period))
            for feature in FEATURES:
                for name, period in feature.jobs.items():
                    routine = partial(feature.load(name), runtime.services)
                    await stack.enter_async_context(repeating(runtime.clock, routine, period))
            yield


@contextlib.asynccontextmanager
async def open_runtime(
    project: Project, secrets: Secrets, clock: Clock, callback: ModelCallback | None = None
) -> AsyncIterator[Runtime]:
    """All that `run` needs, with its models warm. Nothing is connected yet."""
    secrets.add(project.secrets)
    async with contextlib.AsyncExitStack() as stack:
        stack.enter_context(project_data.sole_run(project))
        with ThreadPoolExecutor(1) as beside:  # deriving the keys is slow, and leaves the interpreter free meanwhile
            beside.submit(native.sdk)
            data = stack.enter_context(project_data.opened(project, clock, writes=True))
        if data.store.database.file:
            data.store.write_now(leases.end_earlier_runs)
        adapters = await stack.enter_async_context(open_adapters(project))
        adapters = {CONSOLE: WebAdapter(WebMessageStore(data.store)), **adapters}
        folder = project.settings.data_dir
        runtime = build_runtime(
            project, data, secrets, clock, folder, callback=callback, adapters=adapters, serves=True
        )
        stack.push_async_callback(runtime.aclose)
        await prepare_models(runtime, project)
        yield runtime
