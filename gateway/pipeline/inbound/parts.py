"""Joins an album, or a paste that the client split, into one message. Each part is on disk while it waits."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from channels.events import Message, Place
from gateway.core.secrets import all_storable
from gateway.pipeline.inbound.dispatch import inbox_key, without_secrets
from gateway.pipeline.inbound.inbox import first_time
from gateway.runtime.identity import identify
from gateway.runtime.runtime import Runtime
from gateway.storage.db.tables import InboxEntry, MessagePart
from gateway.storage.db.transaction import Tx

log = logging.getLogger(__name__)

QUIET = 2.0  # seconds without another part, after which a message is whole
MOST_PARTS = 50
FURTHEST_APART = timedelta(minutes=1)  # as sent: after an outage, parts may arrive much further apart
_IDLE = 3600

_Sender = tuple[Place, str]


@dataclass
class _Waiting:
    first: str
    last: Message
    count: int = 0
    until: float = 0

    def is_continued_by(self, message: Message) -> bool:
        alike = (message.album, message.forwarded) == (self.last.album, self.last.forwarded)
        return alike and message.sent_at - self.last.sent_at <= FURTHEST_APART


class Joiner:
    """One account's unfinished messages. `take` gets each when it is whole, and may get it again after a crash."""

    def __init__(
        self, runtime: Runtime, account: str, take: Callable[[Message], Awaitable[object]], hears: Callable[[], bool]
    ) -> None:
        self._runtime, self._account, self._take, self._hears = runtime, account, take, hears
        self._store, self._clock = runtime.store, runtime.clock
        self._waiting: dict[_Sender, _Waiting] = {}
        self._lock, self._changed = asyncio.Lock(), asyncio.Event()

    async def load(self) -> None:
        for sender, parts in (await self._store.read(_stored, self._account)).items():
            if await self._store.read(_was_taken, self._account, parts[0]):
                await self._store.write(_forget, self._account, parts)
            else:
                self._waiting[sender] = _Waiting(parts[0].id, parts[-1], len(parts))
        self.wait_afresh()

    def wait_afresh(self) -> None:
        """Time in which the account heard nothing does not count, since the other parts could not arrive."""
        for waiting in self._waiting.values():
            waiting.until = self._clock.monotonic() + QUIET
        self._changed.set()

    async def hold(self, message: Message) -> bool:
        """Returns whether the message is a part, and so has been dealt with. Any other goes on at once."""
        sender = _sender(message)
        for above in [key for key, waiting in self._waiting.items() if waiting.first == message.place.thread]:
            if message.id != message.place.thread:  # a reply must not overtake the start of its thread
                async with self._lock:
                    await self._finish(above)
        if not (message.may_continue or sender in self._waiting):
            return False
        async with self._lock:
            if await self._store.read(_is_repeat, self._account, message):
                return True
            waiting = self._waiting.get(sender)
            if waiting and message.sent_at < waiting.last.sent_at:  # it was missed, and comes from history
                return False
            if waiting and not waiting.is_continued_by(message):
                await self._finish(sender)
            if not (message.may_continue or sender in self._waiting):
                return False
            await self._add(sender, without_secrets(self._runtime, all_storable(message)))
        return True

    async def _add(self, sender: _Sender, part: Message) -> None:
        author = await identify(self._runtime, self._account, part.author)
        waiting = self._waiting.get(sender) or _Waiting(part.id, part)
        await self._store.write(_keep, self._account, part, author.id, waiting.count == 0)
        self._waiting[sender] = _Waiting(waiting.first, part, waiting.count + 1, self._clock.monotonic() + QUIET)
        self._changed.set()
        if not part.may_continue or waiting.count + 1 >= MOST_PARTS:
            await self._finish(sender)

    async def run(self) -> None:
        while True:
            self._changed.clear()
            async with self._lock:
                for sender, waiting in list(self._waiting.items()):
                    if waiting.until <= self._clock.monotonic():
                        waiting.until = self._clock.monotonic() + QUIET  # for the next try
                        await self._try_to_finish(sender)
            now = self._clock.monotonic()
            soonest = min((each.until for each in self._waiting.values()), default=now + _IDLE)
            await self._clock.wait(self._changed, soonest - now)

    async def _try_to_finish(self, sender: _Sender) -> None:
        try:
            if self._hears():
                await self._finish(sender)
        except Exception as error:
            log.warning("%s: a message in several parts has to wait: %s", self._account, type(error).__name__)

    async def _finish(self, sender: _Sender) -> None:
        if parts := (await self._store.read(_stored, self._account)).get(sender):  # unless they have been erased
            await self._take(joined(parts))
            await self._store.write_until_stored(_forget, self._account, parts)
        self._waiting.pop(sender, None)


def joined(parts: Sequence[Message]) -> Message:
    """The first part, with the words and files of them all. A mention in any of them counts."""
    texts = [part.text for part in parts if part.text]
    return replace(
        parts[0],
        text="\n".join(dict.fromkeys(texts)) if parts[0].album else "".join(texts).strip(),
        sent_at=parts[-1].sent_at,
        mentions_me=any(part.mentions_me for part in parts),
        mentions_others=any(part.mentions_others for part in parts),
        quoted=next((part.quoted for part in parts if part.quoted), None),
        attachments=tuple(file for part in parts for file in part.attachments),
        may_continue=False,
    )


def _sender(message: Message) -> _Sender:
    """Where each top-level message is answered in a thread of its own, the parts were still written in one place."""
    starts_thread = message.place.thread == message.id
    return replace(message.place, thread=None) if starts_thread else message.place, message.author.id


def _keep(tx: Tx, account: str, part: Message, person: str, is_first: bool) -> None:
    """The first part's key in the inbox is left for the whole message."""
    key = inbox_key(account, part)
    tx.insert(MessagePart, key=key, account=account, person=person, message=part, received_at=tx.now)
    first_time(tx, f"{key} part" if is_first else key)


def _is_repeat(tx: Tx, account: str, message: Message) -> bool:
    key = inbox_key(account, message)
    return tx.get(InboxEntry, key=(key, f"{key} part")) is not None


def _stored(tx: Tx, account: str) -> dict[_Sender, list[Message]]:
    found: dict[_Sender, list[Message]] = {}
    for row in tx.find(MessagePart, "id", account=account):
        found.setdefault(_sender(row.message), []).append(row.message)
    return found


def _was_taken(tx: Tx, account: str, first: Message) -> bool:
    return tx.get(InboxEntry, key=inbox_key(account, first)) is not None


def _forget(tx: Tx, account: str, parts: Sequence[Message]) -> None:
    tx.delete(MessagePart, key=tuple(inbox_key(account, part) for part in parts))
