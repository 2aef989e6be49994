"""After an outage, reads from a platform's history what was missed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import datetime

from sqlmodel import col, select

from channels.contract import Adapter
from channels.events import Message, Place
from channels.failures import ChannelError, Unavailable
from gateway.basics.clock import backoff, utc
from gateway.config.project import Project
from gateway.places import place_of
from gateway.runtime import Runtime
from gateway.store.database import StoreDown
from gateway.store.tables import AccountState, Conversation
from gateway.store.transaction import Tx
from gateway.work.leases import hold_account

log = logging.getLogger(__name__)

OVERLAP = 300  # a stalled connection is noticed well within this, and clocks differ by less
ORDER_PATIENCE = 1.5  # a live message has to be acknowledged within 3 s


class CatchUp:
    """The account's `heard_until` moves on only while there is no gap, so a crash during this loses nothing."""

    def __init__(self, runtime: Runtime, account: str, take: Callable[[Message], Awaitable[object]]) -> None:
        self._runtime, self._account, self._take = runtime, account, take
        self._adapter = runtime.adapters[account]
        self._has_history = type(self._adapter).history is not Adapter.history
        self._gap = asyncio.Event()
        self._since: asyncio.Task[float | None] | None = None
        self._reads: dict[tuple[str, str | None], asyncio.Task[None]] = {}
        self._quiet: set[tuple[str, str | None]] = set()

    @property
    def complete(self) -> bool:
        return not self._gap.is_set() and self._since is None

    def note_gap(self) -> None:
        self._gap.set()

    async def before(self, live: Message) -> None:
        """Let what was missed in a place come before a live message there."""
        if self._has_history and not self.complete and live.place.thread != live.id:
            await asyncio.sleep(0)  # `run` has been woken, and starts first
            if self._since:
                await asyncio.wait([self._read(live.place, self._since)], timeout=ORDER_PATIENCE)

    async def run(self) -> None:
        while await self._gap.wait():
            self._gap.clear()
            self._since = asyncio.create_task(self._runtime.store.insist(self._start_of_gap))
            try:
                if await self._since is not None and self._has_history:
                    await self._read_all(self._since)
            except StoreDown:
                self._gap.set()
            finally:
                for read in self._reads.values():
                    read.cancel()
                self._since, self._reads, self._quiet = None, {}, set()

    async def _read_all(self, since: asyncio.Task[float | None]) -> None:
        """What is read may start threads, which then have to be read too."""
        while True:
            places = await self._runtime.store.read(_places, self._runtime.project, self._account)
            if not (unread := [place for place in places if (place.channel, place.thread) not in self._reads]):
                break
            for place in unread:
                await self._read(place, since)
        await asyncio.gather(*self._reads.values())

    def _read(self, place: Place, since: asyncio.Task[float | None]) -> asyncio.Task[None]:
        if (key := (place.channel, place.thread)) not in self._reads:
            self._reads[key] = asyncio.create_task(self._read_history(place, since))
        return self._reads[key]

    async def _read_history(self, place: Place, since: asyncio.Task[float | None]) -> None:
        failures, start = 0, await asyncio.shield(since)
        while start is not None:
            try:
                if not await self._is_quiet(place, utc(start)):
                    async for message in self._adapter.history(place, utc(start)):
                        await self._take(message)
                return
            except (Unavailable, StoreDown) as error:
                failures += 1
                await self._runtime.clock.sleep(getattr(error, "retry_after", None) or backoff(failures))
            except ChannelError as error:
                log.warning("%s: the history of %s cannot be read: %s", self._account, place.channel, error)
                return
            except Exception:  # one place's fault must not end catching up, for all places and for good
                log.exception("%s: the history of %s could not be taken in", self._account, place.channel)
                return

    async def _is_quiet(self, place: Place, since: datetime) -> bool:
        """A workspace gathers thousands of old threads, and one request may rule out hundreds."""
        if place.thread and (place.channel, place.thread) not in self._quiet:
            self._quiet.update((place.channel, thread) for thread in await self._adapter.quiet_threads(place, since))
        return (place.channel, place.thread) in self._quiet

    def _start_of_gap(self, tx: Tx) -> float | None:
        """None on the first connection ever: what came before that is not ours to answer."""
        account = hold_account(tx, self._account, self._runtime.lease.process)
        if account.first_heard is None or account.heard_until is None:
            tx.update(AccountState, {"name": self._account}, first_heard=tx.now, heard_until=tx.now)
            return None
        return max(account.first_heard, account.heard_until - OVERLAP)


def _places(tx: Tx, project: Project, account: str) -> list[Place]:
    """Rooms bound by id, then every thread and direct chat seen, the most recent first, with the threads' rooms."""
    bound = [address for address in project.bindings if address.account == account]
    rooms = [place_of(address) for address in bound if not (address.is_wildcard or address.peer)]
    recent = col(Conversation.last_sent_at).desc()
    seen: list[Place] = tx.values(
        select(col(Conversation.place)).where(Conversation.account == account).order_by(recent)
    )
    around = [Place(place.channel, None, place.peer) for place in seen]
    return list(dict.fromkeys([*rooms, *(each for pair in zip(seen, around, strict=True) for each in pair)]))
