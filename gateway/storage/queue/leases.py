"""A process holds one lease, and its claims last as long as that does."""

import contextlib
import os
import socket
from collections.abc import AsyncIterator

from sqlalchemy import Connection, bindparam, delete, select, update
from sqlmodel import col

from gateway.core.clock import Clock
from gateway.core.tasks import repeating
from gateway.storage.db.database import StoreDown
from gateway.storage.db.store import Store
from gateway.storage.db.tables import AccountState, Process
from gateway.storage.db.transaction import Tx, new_id

LEASE = 10.0
RENEW_EVERY = 2.0

_SHORTEN = update(Process).where(col(Process.expires_at) > bindparam("beyond")).values(expires_at=bindparam("until"))


class LostClaim(Exception):
    """A claim that has lapsed. Another process has taken over, so this one must write nothing more about it."""


class Lease:
    """A process's lease. `serves` says that the process takes any work, as `run` does, and not only its own."""

    def __init__(self, store: Store, clock: Clock, serves: bool) -> None:
        self._store, self._clock, self._serves = store, clock, serves
        self.process = new_id()
        self._expires_at = self._deadline = 0.0

    @property
    def held(self) -> bool:
        """Ask before any effect that a transaction cannot fence, such as a send."""
        return self._seconds_left() > 0

    async def lapsed(self) -> None:
        """Returns once it is no longer held."""
        while self.held:
            await self._clock.sleep(self._seconds_left())

    @contextlib.asynccontextmanager
    async def kept(self) -> AsyncIterator[None]:
        """It is held on entering, and released on leaving."""
        await self.renew()
        try:
            async with repeating(self._clock, self.renew, RENEW_EVERY):
                yield
        finally:
            await self.release()

    async def renew(self) -> None:
        self._expires_at, self._deadline = await self._store.write(self._renew)

    async def release(self) -> None:
        self._expires_at = 0
        with contextlib.suppress(StoreDown):  # then it lapses by itself
            await self._store.write(lambda tx: tx.delete(Process, id=self.process))

    def _seconds_left(self) -> float:
        """By both clocks: the wall clock can be set back, and the monotonic one stands still in a suspended machine."""
        return min(self._expires_at - self._clock.now(), self._deadline - self._clock.monotonic())

    def _renew(self, tx: Tx) -> tuple[float, float]:
        """Also shortens leases from before the clock was set back, which would outlast a dead holder by as much."""
        deadline = self._clock.monotonic() + LEASE
        tx.connection.execute(_SHORTEN, {"beyond": tx.now + 2 * LEASE, "until": tx.now + LEASE})
        if not tx.update(Process, {"id": self.process}, expires_at=tx.now + LEASE):
            tx.connection.execute(delete(Process).where(col(Process.expires_at) < tx.now))
            label = f"{socket.gethostname()}:{os.getpid()}"
            tx.insert(Process, id=self.process, label=label, serves=self._serves, expires_at=tx.now + LEASE)
        return tx.now + LEASE, deadline


def is_alive(tx: Tx, process: str | None) -> bool:
    lease = tx.get(Process, id=process) if process else None
    return lease is not None and lease.expires_at > tx.now


def serving(tx: Tx) -> list[Process]:
    return [process for process in tx.find(Process, serves=True) if process.expires_at > tx.now]


def live_processes(connection: Connection, now: float) -> list[str]:
    """Their labels. This is asked of older data too, so these two columns have to stay."""
    return list(connection.scalars(select(col(Process.label)).where(col(Process.expires_at) > now)))


def end_earlier_runs(tx: Tx) -> None:
    """For whoever holds the lock on SQLite data: no other `run` is alive, so nothing need wait for its lease."""
    tx.delete(Process, serves=True)


def claim_account(tx: Tx, name: str, process: str) -> bool:
    account = tx.get(AccountState, name=name)
    if account is None:
        tx.insert(AccountState, name=name, owner=process)
    elif account.owner != process:
        if is_alive(tx, account.owner):
            return False
        tx.update(AccountState, {"name": name}, owner=process, state="connecting", detail="")
    return True


def hold_account(tx: Tx, name: str, process: str) -> AccountState:
    if not (account := tx.get(AccountState, name=name, owner=process)):
        raise LostClaim(name)
    return account
