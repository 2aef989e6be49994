"""One account in the process that holds it: its events in, its outbox out, and its health."""

import asyncio
import logging
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial

from cachetools import LRUCache

from channels.backoff import backoff
from channels.events import Click, Command, Event, Message, Place, Renumbered, Response, Submission
from channels.failures import Unauthorized, Unavailable
from gateway.config.named_places import named_places
from gateway.core.addresses import ANY_DM, CONSOLE, Address
from gateway.hitl.alerts import alert, report_lost_post
from gateway.pipeline.accounts.catch_up import CatchUp
from gateway.pipeline.inbound import commands, dispatch, routing, skill_commands
from gateway.pipeline.inbound.parts import Joiner
from gateway.runtime.account_notes import note_key
from gateway.runtime.identity import LIVE_PATIENCE, PATIENCE
from gateway.runtime.outbox.delivery import DeliveryWorker
from gateway.runtime.outbox.moved_rooms import MovedRooms
from gateway.runtime.runtime import Runtime
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import AccountState, OutboundMessage
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)

STEADY_AFTER = 60
SET_ASIDE_AFTER = 3


class Connection:
    """One connected account. It is the adapter's `Host`. `state` is connecting, connected, down or stopped."""

    def __init__(self, runtime: Runtime, account: str) -> None:
        self._runtime, self._store, self.account = runtime, runtime.store, account
        self._moves = MovedRooms(runtime, account)
        self._catch_up = CatchUp(runtime, account, self._moves, partial(self._take, patience=PATIENCE))
        self._joiner = Joiner(runtime, account, self._take_joined, hears=lambda: self.state == "connected")
        self._tasks: list[asyncio.Task[None]] = []
        self._faults = Counter[int]()
        self._unserved = LRUCache[Address, bool](maxsize=1000)
        self.delivery = DeliveryWorker(runtime, account, self._moves, self._on_lost)
        self.state, self.detail = "connecting", ""

    async def start(self) -> None:
        await self._moves.load()
        await self._joiner.load()
        self._tasks = [asyncio.create_task(job()) for job in (self._listen, self._catch_up.run, self._joiner.run)]

    async def stop_listening(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def report(self, tx: Tx) -> None:
        """Store the account's health for `status`, and how far it has heard."""
        heard = {"heard_until": tx.now} if self.state == "connected" and self._catch_up.complete else {}
        where = {"name": self.account, "owner": self._runtime.lease.process}
        tx.update(AccountState, where, state=self.state, detail=self.detail, **heard)

    async def _listen(self) -> None:
        clock, failures = self._runtime.clock, 0
        while True:
            began, wait = clock.monotonic(), None
            try:
                await self._runtime.adapters[self.account].listen(self)
            except Unauthorized as error:
                await self._stop(str(error))
                return
            except (Unavailable, StoreDown) as error:
                self.disconnected(str(error))
                wait = getattr(error, "retry_after", None)
            except Exception as error:
                log.exception("%s: the connection failed", self.account)
                self.disconnected(f"{type(error).__name__}: {error}")
            failures = 1 if clock.monotonic() - began > STEADY_AFTER else failures + 1
            await clock.sleep(wait or backoff(failures, first=0.5, longest=15))

    async def _stop(self, why: str) -> None:
        self.state, self.detail = "stopped", self._runtime.secrets.mask(why)
        await self.delivery.close(grace=0)
        text = f"The account `{self.account}` is stopped until the next start: {self.detail}"
        await self._store.write_until_stored(alert, self._runtime.project, text)

    async def _set_aside(self, event: Event, error: Exception) -> bool:
        """A platform may repeat an event until it is acknowledged, and hold back all that came after it."""
        self._faults[key := hash(repr(event))] += 1
        if self._faults[key] < SET_ASIDE_AFTER:
            return False
        what = f"A {type(event).__name__.lower()} on `{self.account}`"
        text = f"{what} failed {SET_ASIDE_AFTER} times with {type(error).__name__}, and was skipped. The log has more."
        await self._store.write(alert, self._runtime.project, text)
        self._faults.pop(key, None)
        return True

    def _on_lost(self, tx: Tx, post: OutboundMessage, cause: str) -> None:
        report_lost_post(tx, self._runtime.project, post, cause)

    # What follows is the `Host`.

    @property
    def commands(self) -> Mapping[str, str]:
        project = self._runtime.project
        return commands.described(project, project.seeds.values()) | skill_commands.of_account(project, self.account)

    @property
    def overhears(self) -> bool:
        return routing.overhears(self._runtime.project, self.account)

    @property
    def rooms(self) -> Collection[str]:
        named = (address for address, _ in named_places(self._runtime.project) if address.account == self.account)
        return {address.chat for address in named if not (address.peer or address.chat == ANY_DM)}

    def connected(self, *, caught_up: bool = False) -> None:
        if self.state != "connected" and self.account != CONSOLE:
            log.info("%s is connected.", self.account)
        self.state, self.detail = "connected", ""
        self._joiner.wait_afresh()
        if not caught_up:
            self._catch_up.note_gap()

    def disconnected(self, reason: str) -> None:
        if self.state != "down":
            log.warning("%s is down, and is being reconnected: %s", self.account, reason)
        self.state, self.detail = "down", self._runtime.secrets.mask(reason)

    async def receive(self, event: Event) -> Response:
        try:
            if isinstance(event, Message):
                await self._catch_up.before(event)
            return await self._take(event)
        except dispatch.ReadAgain:
            if not (isinstance(event, Message) and self._catch_up.read_again(event.place)):
                raise  # with no history to read it from, the platform has to send it again
            return None
        except StoreDown:
            self._catch_up.note_gap()
            raise
        except Exception as error:
            log.exception("%s: an event could not be taken in", self.account)
            if await self._set_aside(event, error):
                return None
            raise

    async def _take(self, event: Event, patience: float = LIVE_PATIENCE) -> Response:
        if isinstance(event, Renumbered):
            await self._moves.add(event.old, event.new)
            return None
        if isinstance(event, Message):
            if not self._is_served(event.place):
                self._explain_silence(event)
            elif await self._joiner.hold(event):
                return None
        return await self._dispatch(event, patience)

    def _is_served(self, place: Place) -> bool:
        return routing.is_heard(self._runtime.project, self.account, self._moves.inward(place))

    def _explain_silence(self, message: Message) -> None:
        """Once for each place. A mistyped id would otherwise look like a bot that is not connected."""
        place = self._moves.inward(message.place)
        address = Address(self.account, ANY_DM if place.peer else place.channel)
        if (place.peer or message.mentions_me) and not message.author.bot and address not in self._unserved:
            self._unserved[address] = True
            log.info("A message in %s got no answer, since no seed has that address in its `channels`.", address)

    async def _take_joined(self, message: Message) -> None:
        try:
            await self._dispatch(message, LIVE_PATIENCE)
        except (Unavailable, StoreDown):
            raise
        except Exception as error:
            log.exception("%s: a message in several parts could not be taken in", self.account)
            if not await self._set_aside(message, error):
                raise

    async def _dispatch(self, event: Message | Command | Click | Submission, patience: float) -> Response:
        configured = replace(event, place=self._moves.inward(event.place))
        return await dispatch.receive(self._runtime, self.account, configured, event.place.channel, patience)

    async def remember(self, key: str, value: str) -> None:
        await self._store.write(Tx.remember, note_key(self.account, key), value)

    async def recall(self, key: str) -> str | None:
        return await self._store.read(Tx.recall, note_key(self.account, key))
