"""Claims the accounts that no live process holds, and lets go of those that another has taken."""

import asyncio

from gateway.accounts.connection import Connection
from gateway.runtime import Runtime
from gateway.store.transaction import Tx
from gateway.work.leases import claim_account

DELIVERY_GRACE = 2


class Keeper:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.connections: dict[str, Connection] = {}

    async def keep(self) -> None:
        held = await self._runtime.store.write(self._claim)
        for name in self.connections.keys() - held:
            lost = self.connections.pop(name)
            await lost.stop_listening()
            await lost.courier.close(grace=0)
        for name in held - self.connections.keys():
            connection = Connection(self._runtime, name)
            await connection.start()
            self.connections[name] = connection

    async def poll(self) -> None:
        for connection in list(self.connections.values()):
            await connection.courier.poll()

    def wake(self, account: str, chat: str) -> None:
        if connection := self.connections.get(account):
            connection.courier.wake(chat)

    async def stop_listening(self) -> None:
        await asyncio.gather(*(connection.stop_listening() for connection in self.connections.values()))

    async def close(self) -> None:
        await asyncio.gather(*(connection.courier.close(DELIVERY_GRACE) for connection in self.connections.values()))

    def _claim(self, tx: Tx) -> set[str]:
        for connection in list(self.connections.values()):
            connection.report(tx)
        return {name for name in self._runtime.adapters if claim_account(tx, name, self._runtime.lease.process)}
