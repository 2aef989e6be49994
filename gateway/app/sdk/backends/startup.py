"""Starts a `Gateway`: as `seedgate run` does, or beside it, with the program's own conversations alone."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from gateway.app.sdk.backends import conversations
from gateway.app.sdk.backends.provenance import Prover
from gateway.app.sdk.backends.runner import Runner
from gateway.app.sdk.options.setup import Setup
from gateway.app.service import POLL_EVERY, Service, open_runtime
from gateway.config.project import Project
from gateway.core.clock import Clock
from gateway.core.tasks import repeating
from gateway.hitl.approvals import deadlines
from gateway.llm.client.pool import ModelPool
from gateway.pipeline.turns import overruns
from gateway.pipeline.turns.worker import Worker
from gateway.runtime.factory import open_offline_runtime


@contextlib.asynccontextmanager
async def beside(setup: Setup) -> AsyncIterator[tuple[Runner, None]]:
    """It polls for decisions that are made elsewhere, such as on the command line."""
    clock = Clock()
    models = ModelPool(setup.secrets, clock, setup.callback)
    async with contextlib.AsyncExitStack() as stack:  # it unwinds from the bottom up
        runtime = await stack.enter_async_context(open_offline_runtime(setup.project, setup.secrets, clock, models))
        store, worker = runtime.store, Worker(runtime)
        host = Runner(runtime, worker, setup, Prover(store, setup.provenance))

        async def poll() -> None:
            due = await store.read(deadlines.due)
            await asyncio.gather(*(store.write(deadlines.bring_up_to_date, runtime.project, id) for id in due))
            await worker.apply_stops()
            await overruns.collect(runtime)
            await overruns.give_up_orphans(runtime)
            for approval in await store.read(conversations.orphans, runtime.project):
                await store.write(conversations.keep_waiting_turns, approval, runtime.lease.process)
            for conversation in await store.read(conversations.with_work, runtime.project):
                worker.wake(conversation)

        await stack.enter_async_context(runtime.lease.kept())
        stack.push_async_callback(overruns.close, runtime)
        stack.push_async_callback(worker.close, setup.project.settings.shutdown_grace)
        await stack.enter_async_context(repeating(clock, poll, POLL_EVERY))
        yield host, None


@contextlib.asynccontextmanager
async def serving(setup: Setup, load: Callable[[], Project]) -> AsyncIterator[tuple[Runner, str | None]]:
    """Also gives the console's link, if there is one."""
    from gateway.app.console import server  # only a program that serves needs what this imports

    clock, http = Clock(), setup.project.settings.http
    models = ModelPool(setup.secrets, clock, setup.callback)
    async with contextlib.AsyncExitStack() as stack:
        port = stack.enter_context(server.take_port(http)) if http else None
        runtime = await stack.enter_async_context(open_runtime(setup.project, setup.secrets, clock, models))
        service = Service(runtime, load)
        host = Runner(runtime, service.worker, setup, Prover(runtime.store, setup.provenance))
        await stack.enter_async_context(service.running())
        yield host, await stack.enter_async_context(server.serving(service, http, port)) if http and port else None
