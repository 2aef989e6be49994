"""Where an agent lives: a gateway's runtime with no accounts, over a store in memory."""

import asyncio
import weakref

from sqlalchemy import delete
from sqlmodel import col

from gateway.app.sdk.backends.provenance import Prover
from gateway.app.sdk.backends.runner import Runner
from gateway.app.sdk.calls import users
from gateway.app.sdk.calls.invoke import Outcome
from gateway.app.sdk.calls.run_hooks import RunHooks
from gateway.app.sdk.options.setup import Setup
from gateway.core.clock import Clock
from gateway.core.errors import ActionError
from gateway.core.places import conversation_id
from gateway.core.tool.execution import Overrun
from gateway.llm.client.pool import ModelPool
from gateway.pipeline.turns import overruns
from gateway.pipeline.turns.worker import Worker
from gateway.runtime.runtime import Runtime
from gateway.storage import project_data
from gateway.storage.audit import chain
from gateway.storage.db.store import Store
from gateway.storage.db.tables import (
    Approval,
    AuditEntry,
    AuditText,
    CallRow,
    Conversation,
    Delivery,
    OutboundMessage,
    TurnRow,
)
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import Lease


class InMemoryBackend:
    """An agent's runtime and store, in memory.

    Its data outlasts an event loop, so a script may call `asyncio.run` more than once.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup, self._clock = setup, Clock()
        self._data = project_data.in_memory(setup.project, self._clock)
        weakref.finalize(self, self._data.store.close)
        setup.secrets.add([self._data.keys.secret, self._data.keys.output_secret])
        self._lease = Lease(self._data.store, self._clock, serves=False)
        self._prover = Prover(self._data.store, setup.provenance)
        self._hosts: dict[asyncio.AbstractEventLoop, Runner] = {}
        self._overruns: list[Overrun] = []
        self._under_way, self._closed = 0, False

    @property
    def store(self) -> Store:
        if self._closed:
            raise ActionError("This agent is closed. Make a new one.")
        return self._data.store

    async def take(self, watch: RunHooks, text: str) -> Outcome:
        """It returns once whatever the turn set off in the background is done, too."""
        host = self._host()
        self._under_way += 1
        try:
            await overruns.collect(host.runtime)
            outcome = await host.take(watch, text)
            await host.runtime.settle()
            return outcome
        finally:
            self._under_way -= 1
            if not self._closed:
                self.store.write_now(self._update_in_batches, watch)

    async def close(self) -> None:
        if host := self._hosts.pop(asyncio.get_running_loop(), None):
            await host.close()
        self._closed = True

    def _host(self) -> Runner:
        if (loop := asyncio.get_running_loop()) not in self._hosts or self._closed:
            setup, clock, keys = self._setup, self._clock, self._data.keys
            models = ModelPool(setup.secrets, clock, setup.callback)
            runtime = Runtime(setup.project, self.store, keys, self._lease, clock, setup.secrets, models, adapters={})
            runtime.overruns = self._overruns
            self._hosts = {loop: Runner(runtime, Worker(runtime), setup, self._prover)}
        return self._hosts[loop]

    def _update_in_batches(self, tx: Tx, watch: RunHooks) -> None:
        """Drop what nothing will read again, or a long-lived agent would grow with every call."""
        turn_request = watch.turn_request
        if turn_request.earlier is not None:
            conversation = conversation_id(
                turn_request.seed.id, users.address_of(turn_request.requester, turn_request.session)
            )
            tx.delete(CallRow, turn=tuple(row.id for row in tx.find(TurnRow, conversation=conversation)))
            tx.delete(TurnRow, conversation=conversation)
            tx.delete(Approval, conversation=conversation)
            tx.delete(Conversation, id=conversation)
        if not self._under_way:
            tx.delete(OutboundMessage, status=tuple(Delivery))
            for table in () if self._setup.provenance else (AuditEntry, AuditText):
                tx.connection.execute(delete(table).where(col(table.seq) < chain.head(tx)[0]))
