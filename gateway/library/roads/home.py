"""Where an agent lives: a gateway's runtime with no accounts, over a store in memory."""

import asyncio
import weakref

from sqlalchemy import delete
from sqlmodel import col

from gateway import storage
from gateway.audit import chain
from gateway.basics.clock import Clock
from gateway.basics.errors import ActionError
from gateway.library.calls import users
from gateway.library.calls.calling import Outcome
from gateway.library.calls.metering import MeteredPool
from gateway.library.calls.watch import Watch
from gateway.library.options.setup import Setup
from gateway.library.roads.host import Host
from gateway.library.roads.provenance import Prover
from gateway.places import conversation_id
from gateway.running import overruns
from gateway.running.worker import Worker
from gateway.runtime import Runtime
from gateway.store.store import Store
from gateway.store.tables import Approval, AuditEntry, AuditText, CallRow, Conversation, Delivery, Post, TurnRow
from gateway.store.transaction import Tx
from gateway.tools.running import Overrun
from gateway.work.leases import Lease


class Home:
    """Its data outlasts an event loop, so a script may call `asyncio.run` more than once."""

    def __init__(self, setup: Setup) -> None:
        self._setup, self._clock = setup, Clock()
        self._data = storage.in_memory(setup.project, self._clock)
        weakref.finalize(self, self._data.store.close)
        setup.secrets.add([self._data.keys.secret, self._data.keys.output_secret])
        self._lease = Lease(self._data.store, self._clock, serves=False)
        self._prover = Prover(self._data.store, setup.provenance)
        self._hosts: dict[asyncio.AbstractEventLoop, Host] = {}
        self._overruns: list[Overrun] = []
        self._under_way, self._closed = 0, False

    @property
    def store(self) -> Store:
        if self._closed:
            raise ActionError("This agent is closed. Make a new one.")
        return self._data.store

    async def take(self, watch: Watch, text: str) -> Outcome:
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
                self.store.write_now(self._sweep, watch)

    async def close(self) -> None:
        if host := self._hosts.pop(asyncio.get_running_loop(), None):
            await host.close()
        self._closed = True

    def _host(self) -> Host:
        if (loop := asyncio.get_running_loop()) not in self._hosts or self._closed:
            setup, clock, keys = self._setup, self._clock, self._data.keys
            models = MeteredPool(setup.secrets, clock, setup.callback)
            runtime = Runtime(setup.project, self.store, keys, self._lease, clock, setup.secrets, models, adapters={})
            runtime.overruns = self._overruns
            self._hosts = {loop: Host(runtime, Worker(runtime), setup, self._prover)}
        return self._hosts[loop]

    def _sweep(self, tx: Tx, watch: Watch) -> None:
        """Drop what nothing will read again, or a long-lived agent would grow with every call."""
        errand = watch.errand
        if errand.earlier is not None:
            conversation = conversation_id(errand.seed.id, users.address_of(errand.requester, errand.session))
            tx.delete(CallRow, turn=tuple(row.id for row in tx.find(TurnRow, conversation=conversation)))
            tx.delete(TurnRow, conversation=conversation)
            tx.delete(Approval, conversation=conversation)
            tx.delete(Conversation, id=conversation)
        if not self._under_way:
            tx.delete(Post, status=tuple(Delivery))
            for table in () if self._setup.provenance else (AuditEntry, AuditText):
                tx.connection.execute(delete(table).where(col(table.seq) < chain.head(tx)[0]))
