"""Puts a runtime together, and takes it apart again."""

import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from channels.contract import Adapter
from gateway.basics.clock import Clock
from gateway.basics.secrets import Secrets
from gateway.config.project import Project
from gateway.models.pool import ModelPool
from gateway.runtime import Runtime
from gateway.storage import Storage
from gateway.work.leases import Lease


@contextlib.asynccontextmanager
async def assembled(
    project: Project,
    data: Storage,
    secrets: Secrets,
    clock: Clock,
    folder: Path,
    *,
    models: ModelPool | None = None,
    adapters: dict[str, Adapter[Any]] | None = None,
    serves: bool = False,
) -> AsyncIterator[Runtime]:
    secrets.add([data.keys.secret, data.keys.output_secret])
    lease, models = Lease(data.store, clock, serves), models or ModelPool(secrets, clock)
    runtime = Runtime(project, data.store, data.keys, lease, clock, secrets, models, adapters or {}, folder)
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(models.close)
        stack.push_async_callback(runtime.close)
        yield runtime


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
