"""For a client of the message store that is no gateway: while none is running, it runs its own conversation."""

import contextlib
from collections.abc import AsyncIterator

from channels.web.adapter import WebAdapter
from gateway.app.console.auth import console_token
from gateway.app.console.chat_client import ChatClient
from gateway.config.project import Project
from gateway.core.addresses import CONSOLE
from gateway.core.clock import Clock
from gateway.core.secrets import Secrets
from gateway.pipeline.engine import Engine, Scope
from gateway.runtime.factory import open_offline_runtime
from gateway.runtime.runtime import Runtime
from gateway.runtime.web_messages import WebMessageStore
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
    """An engine for one conversation, while no gateway runs.

    A gateway may start or stop at any time, so call `check` again and again.
    """

    def __init__(self, client: ChatClient) -> None:
        self._client, self._runtime = client, client.runtime
        self._stack = contextlib.AsyncExitStack()
        self.on_duty = False

    async def check(self, needed: bool) -> None:
        """Taking over loads a model, so it waits until that is `needed`."""
        if await self._runtime.store.read(leases.serving):
            await self.close()
        elif needed and not self.on_duty:
            runtime, client = self._runtime, self._client
            self._stack.push_async_callback(runtime.models.close)
            seed = runtime.project.seeds[client.place.channel]
            await runtime.models.get(seed.settings.model or runtime.project.settings.model)
            await self._stack.enter_async_context(Engine(runtime, Scope(CONSOLE, client.conversation)).running())
            self.on_duty = True

    async def close(self) -> None:
        self.on_duty = False
        await self._stack.aclose()
