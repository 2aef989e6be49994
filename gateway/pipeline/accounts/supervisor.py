"""Claims the accounts that no live process holds, and lets go of those that another may have taken."""

import asyncio
import logging

from gateway.core.addresses import PROGRAM
from gateway.hitl.alerts import report_lost_post
from gateway.pipeline.accounts.connection import Connection
from gateway.pipeline.accounts.states import held_accounts
from gateway.runtime.outbox import delivery_state
from gateway.runtime.outbox.delivery import GIVE_UP_AFTER
from gateway.runtime.runtime import Runtime
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import claim_account

log = logging.getLogger(__name__)

ORPHANS_EVERY = 3600


class AccountSupervisor:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._has_rivals = runtime.store.database.url is not None
        self._watch: asyncio.Task[None] | None = None
        self._keeping = asyncio.Lock()
        self.connections: dict[str, Connection] = {}

    async def keep(self) -> None:
        async with self._keeping:  # an account that is still connecting would be connected a second time
            await self._keep()

    async def _keep(self) -> None:
        held = await self._runtime.store.write(self._claim)
        await self._let_go(self.connections.keys() - held)
        for name in held - self.connections.keys():
            connection = Connection(self._runtime, name)
            await connection.start()
            self.connections[name] = connection
            if self._has_rivals and (self._watch is None or self._watch.done()):
                self._watch = asyncio.create_task(self._let_go_with_lease())

    async def poll(self) -> None:
        for connection in list(self.connections.values()):
            await connection.delivery.poll()

    async def fail_orphaned(self) -> None:
        """Nobody delivers the posts of an account that was removed or renamed. They get a day, like any other."""
        runtime, cause = self._runtime, "the account is not in the config"

        def give_up(tx: Tx) -> None:
            served = {*runtime.adapters, *held_accounts(tx), PROGRAM}  # a program collects its own
            for post in delivery_state.orphaned(tx, served, tx.now - GIVE_UP_AFTER):
                if delivery_state.mark_failed(tx, post, cause):
                    report_lost_post(tx, runtime.project, post, cause)

        await runtime.store.write(give_up)

    def wake(self, account: str, chat: str) -> None:
        if connection := self.connections.get(account):
            connection.delivery.wake(chat)

    async def stop_listening(self) -> None:
        if self._watch:
            self._watch.cancel()
        await asyncio.gather(*(connection.stop_listening() for connection in self.connections.values()))

    async def close(self) -> None:
        grace = self._runtime.clock.timeouts.deliveries_at_shutdown
        await asyncio.gather(*(connection.delivery.close(grace) for connection in self.connections.values()))

    async def _let_go_with_lease(self) -> None:
        """By the clock alone, since a process that cannot reach the database is not told who has taken over."""
        while self.connections:
            await self._runtime.lease.lapsed()
            log.warning("This process's lease has lapsed, so it disconnects its accounts until it has a new one.")
            await self._let_go(set(self.connections))

    async def _let_go(self, names: set[str]) -> None:
        lost = [self.connections.pop(name) for name in names]
        await asyncio.gather(*(end for each in lost for end in (each.stop_listening(), each.delivery.close(grace=0))))

    def _claim(self, tx: Tx) -> set[str]:
        lease = self._runtime.lease
        if self._has_rivals and not lease.held:
            return set()
        for connection in list(self.connections.values()):
            connection.report(tx)
        return {name for name in self._runtime.adapters if claim_account(tx, name, lease.process)}
