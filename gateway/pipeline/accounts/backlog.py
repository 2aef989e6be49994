"""Finds the places in which an account may have missed something, and reads them."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from sqlmodel import col, select

from channels.backoff import backoff
from channels.events import Message, Place
from channels.failures import ChannelError, Refused, Unavailable
from gateway.config.project import Project
from gateway.core.addresses import Address
from gateway.core.places import address_of, place_of
from gateway.features.handoff.state import staff_rooms
from gateway.hitl.alerts import alert
from gateway.hitl.approvals.approvers import owner
from gateway.pipeline.inbound.routing import is_heard, route
from gateway.runtime.outbox.moved_rooms import MovedRooms
from gateway.runtime.runtime import Runtime
from gateway.storage.db.database import StoreDown
from gateway.storage.db.tables import Admission, Conversation, TurnRow
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)


Take = Callable[[Message], Awaitable[object]]


@dataclass(frozen=True)
class Step:
    """A piece of reading that is safe to repeat. `level` is how loudly a refusal is logged."""

    what: str
    run: Callable[[], Awaitable[None]]
    level: int = logging.WARNING


class Backlog:
    """What is left to read of one outage. Places have the ids that the config uses.

    It goes in rounds. A step that fails waits for the next round, as does a further page of threads, so that no
    room holds up another.
    """

    def __init__(self, runtime: Runtime, account: str, moves: MovedRooms, take: Take, since: datetime) -> None:
        self._runtime, self._account, self._moves, self._take, self._since = runtime, account, moves, take, since
        self._adapter = runtime.adapters[account]
        self._round = deque[Step]()
        self._failed: list[Step] = []
        self._pages: list[Step] = []
        self._added: set[Address] = set()
        self._quiet: set[tuple[str, str | None]] = set()
        self._retry_at = runtime.clock.monotonic()

    async def read(self, first: Iterable[Place], superseded: asyncio.Event) -> None:
        """Returns when all is read, or after a round if a newer outage has `superseded` this one and so includes it."""
        self._add(first)
        await self._add_known()
        self._round.append(Step("the list of chats", self._add_unknown))
        failures = 0
        while self._round:
            await self._finish_round()
            if superseded.is_set():
                return
            await self._add_known()  # what was read may have started threads
            if self._failed and not (self._round or self._pages):
                failures += 1
                await self._runtime.clock.sleep(backoff(failures))
            self._round += [*self._failed, *self._pages]
            self._failed, self._pages = [], []

    async def read_now(self, place: Place) -> None:
        """Out of turn. It keeps its turn too, since a thread may make sense only once its room has been read."""
        await self._attempt(Step(f"the history of {place.channel}", partial(self._read_messages, place)))

    async def _finish_round(self) -> None:
        while self._round:
            async with asyncio.TaskGroup() as running:
                while self._round:
                    await self._wait_out_rate_limit()
                    step = running.create_task(self._attempt(self._round.popleft()))
                    await asyncio.wait([step], timeout=self._runtime.clock.timeouts.history_step)

    async def _wait_out_rate_limit(self) -> None:
        if (seconds := self._retry_at - self._runtime.clock.monotonic()) > 0:
            await self._runtime.clock.sleep(seconds)

    async def _attempt(self, step: Step) -> None:
        try:
            await self._wait_out_rate_limit()
            await step.run()
        except (Unavailable, StoreDown) as error:
            if seconds := getattr(error, "retry_after", None):
                self._retry_at = max(self._retry_at, self._runtime.clock.monotonic() + seconds)
            self._failed.append(step)
        except ChannelError as error:
            log.log(step.level, "%s: %s cannot be read: %s", self._account, step.what, error)
        except Exception:
            log.exception("%s: %s could not be taken in", self._account, step.what)

    def _add(self, places: Iterable[Place]) -> None:
        project = self._runtime.project
        for place in places:
            address, here = address_of(self._account, place), route(project, self._account, place)
            if address not in self._added and is_heard(project, self._account, place):
                self._added.add(address)
                # A wildcard also covers rooms that the bot may not view, and people who accept no messages.
                level = logging.INFO if here and here.binding.address.is_wildcard else logging.WARNING
                self._round.append(Step(f"the history of {address}", partial(self._read_place, place), level))

    async def _add_known(self) -> None:
        self._add(await self._runtime.store.read(_known_places, self._runtime.project, self._account))

    async def _add_unknown(self) -> None:
        """Where the platform lists no direct chats, one is opened with each person whom the gateway knows of."""
        project, listed = self._runtime.project, list[Place]()
        if any(address.account == self._account and address.is_wildcard for address in project.bindings):
            try:
                listed += await self._adapter.chats()
            except Refused as refusal:
                log.warning("%s: its chats cannot be listed, so only known ones are read: %s", self._account, refusal)
        self._add(map(self._moves.inward, listed))
        if not any(place.peer for place in listed):
            self._add(await self._runtime.store.read(_chats_with_known_people, project, self._account))

    async def _read_place(self, place: Place) -> None:
        """A chat comes before its threads, since a reply may follow a mention at the top."""
        await self._read_messages(place)
        if not place.thread:
            self._round.append(self._listing(place, None))

    def _listing(self, chat: Place, cursor: str | None) -> Step:
        async def add_threads() -> None:
            if cursor:
                await self._runtime.clock.sleep(self._runtime.clock.timeouts.history_pause)
            page = await self._adapter.active_threads(self._moves.outward(chat), self._since, cursor)
            self._add(map(self._moves.inward, page.threads))
            if page.cursor:
                self._pages.append(self._listing(chat, page.cursor))

        return Step(f"the threads of {address_of(self._account, chat)}", add_threads)

    async def _read_messages(self, place: Place) -> None:
        place = self._moves.outward(place)
        if await self._is_quiet(place):
            return
        async for message in self._adapter.history(place, self._since):
            try:
                await self._take(message)
            except (Unavailable, StoreDown):
                raise
            except Exception as error:  # it would fail the same way again, and the messages after it are sound
                log.exception("%s: a message from history could not be taken in", self._account)
                what = f"A message that `{self._account}` missed failed with {type(error).__name__}, and was skipped."
                await self._runtime.store.write(alert, self._runtime.project, f"{what} The log has more.")

    async def _is_quiet(self, place: Place) -> bool:
        """A workspace gathers thousands of old threads, and one request may rule out hundreds."""
        if place.thread and (place.channel, place.thread) not in self._quiet:
            quiet = await self._adapter.quiet_threads(place, self._since)
            self._quiet.update((place.channel, thread) for thread in quiet)
        return (place.channel, place.thread) in self._quiet


def _known_places(tx: Tx, project: Project, account: str) -> list[Place]:
    """Those bound by id, then every thread and direct chat seen, the most recent first, with the threads' rooms."""
    named = (*project.bindings, *staff_rooms(project))
    bound = [place_of(address) for address in named if address.account == account and not address.is_wildcard]
    recent = col(Conversation.last_sent_at).desc()
    seen: list[Place] = tx.values(
        select(col(Conversation.place)).where(Conversation.account == account).order_by(recent)
    )
    return [*bound, *(each for place in seen for each in (place, Place(place.channel, None, place.peer)))]


def _chats_with_known_people(tx: Tx, project: Project, account: str) -> list[Place]:
    """With those whom the config names, the owner, admitted strangers, and whoever has asked something."""
    people = [
        *(id for ids in project.settings.people.values() for id in ids),
        *project.approvers,
        *(person for _, binding in project.bindings.values() for person in binding.allow),
        owner(tx, project) or "",
        *tx.values(select(col(Admission.person))),
        *tx.values(select(col(TurnRow.person)).distinct()),
    ]
    prefix = f"{account}:user:"
    return [Place("", peer=person.removeprefix(prefix)) for person in people if person.startswith(prefix)]
