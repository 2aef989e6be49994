"""Builds a runtime, and closes it again."""

import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from channels.contract import Adapter
from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.llm.client.backends import ModelCallback
from gateway.llm.client.pool import ModelPool
from gateway.runtime.account_notes import AccountNotes
from gateway.runtime.runtime import Runtime
from gateway.storage import project_data
from gateway.storage.project_data import Storage
from gateway.storage.queue.leases import Lease
from gateway.storage.telemetry.health import HealthReporter


def build_runtime(
    project: Project,
    data: Storage,
    secrets: Secrets,
    clock: Clock,
    folder: Path | None = None,
    *,
    callback: ModelCallback | None = None,
    adapters: dict[str, Adapter[Any]] | None = None,
    serves: bool = False,
) -> Runtime:
    """Every runtime is put together here. A `callback` answers for every model. Close it afterwards."""
    secrets.add([data.keys.secret, data.keys.output_secret])
    for name, adapter in (adapters or {}).items():
        adapter.use_notes(AccountNotes(data.store, name))
    lease, models = Lease(data.store, clock, serves), ModelPool(secrets, clock, callback)
    health = HealthReporter(data.store, clock, secrets, lease.process if serves else None)
    return Runtime(project, data.store, data.keys, lease, clock, secrets, models, health, adapters or {}, folder)


@contextlib.asynccontextmanager
async def open_adapters(project: Project) -> AsyncIterator[dict[str, Adapter[Any]]]:
    """One for each account. None of them listens yet."""
    http, adapters = project.settings.http, {}
    async with contextlib.AsyncExitStack() as stack:
        for name, account in project.accounts.items():
            webhook = f"{http.public_url.rstrip('/')}/platforms/{name}" if http and http.public_url else None
            adapters[name] = account.platform.connect(account.settings, webhook)
            stack.push_async_callback(adapters[name].close)
        yield adapters


@contextlib.asynccontextmanager
async def open_offline_runtime(
    project: Project, secrets: Secrets, clock: Clock, callback: ModelCallback | None = None
) -> AsyncIterator[Runtime]:
    """Its `folder` is a scratch one, since the files in `data_dir` belong to the running gateway."""
    secrets.add(project.secrets)
    with project_data.opened(project, clock, writes=True) as data, tempfile.TemporaryDirectory() as scratch:
        runtime = build_runtime(project, data, secrets, clock, Path(scratch), callback=callback)
        async with contextlib.aclosing(runtime):
            yield runtime
