"""After an outage, reads from a platform's history what was missed."""

import asyncio
from contextlib import suppress

from channels.events import Message, Place
from gateway.core.clock import utc
from gateway.pipeline.accounts.backlog import Backlog, Take
from gateway.runtime.outbox.moved_rooms import MovedRooms
from gateway.runtime.runtime import Runtime
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import AccountState
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import hold_account

OVERLAP = 300  # a stalled connection is noticed well within this, and clocks differ by less


class CatchUp:
    """The reader of an account's missed messages.

    The account's `heard_until` moves on only while there is no gap, so a crash during this loses nothing.
    """

    def __init__(self, runtime: Runtime, account: str, moves: MovedRooms, take: Take) -> None:
        self._runtime, self._account, self._moves, self._take = runtime, account, moves, take
        self._has_history = runtime.adapters[account].has_history
        self._gap = asyncio.Event()
        self._backlog: asyncio.Task[Backlog | None] | None = None
        self._hurried: dict[Place, asyncio.Task[None]] = {}
        self._postponed: set[Place] = set()

    @property
    def complete(self) -> bool:
        return not self._gap.is_set() and self._backlog is None

    def note_gap(self) -> None:
        self._gap.set()

    def read_again(self, place: Place) -> bool:
        """Have a live message that could not be taken in read from history. False if the platform has none."""
        self._postponed.add(self._moves.inward(place))
        self.note_gap()
        return self._has_history

    async def before(self, live: Message) -> None:
        """Let what was missed in a place come before a live message there."""
        if self._has_history and not self.complete and live.place.thread != live.id:
            await asyncio.sleep(0)  # `run` has been woken, and starts first
            if self._backlog:
                if live.place not in self._hurried:
                    self._hurried[live.place] = asyncio.create_task(self._hurry(live.place, self._backlog))
                await asyncio.wait([self._hurried[live.place]], timeout=self._runtime.clock.timeouts.missed_messages)

    async def run(self) -> None:
        while await self._gap.wait():
            self._gap.clear()
            self._backlog = asyncio.create_task(self._open_backlog())
            try:
                if backlog := await self._backlog:
                    await backlog.read(self._postponed, superseded=self._gap)
                if not self._gap.is_set():
                    self._postponed.clear()
            except StoreDown:
                self._gap.set()
            finally:
                for read in self._hurried.values():
                    read.cancel()
                self._backlog, self._hurried = None, {}

    async def _hurry(self, place: Place, opening: asyncio.Task[Backlog | None]) -> None:
        with suppress(StoreDown):  # `run` starts again
            if backlog := await asyncio.shield(opening):
                await backlog.read_now(self._moves.inward(place))

    async def _open_backlog(self) -> Backlog | None:
        since = await self._runtime.store.write_until_stored(self._start_of_gap)
        if since is None or not self._has_history:
            return None
        return Backlog(self._runtime, self._account, self._moves, self._take, utc(since))

    def _start_of_gap(self, tx: Tx) -> float | None:
        """None on the first connection ever: what came before that is not ours to answer."""
        account = hold_account(tx, self._account, self._runtime.lease.process)
        if account.first_heard is None or account.heard_until is None:
            tx.update(AccountState, {"name": self._account}, first_heard=tx.now, heard_until=tx.now)
            return None
        return max(account.first_heard, account.heard_until - OVERLAP)
