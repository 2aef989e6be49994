"""Delivers one account's outbox: each chat in order, cards by turns, and no chat waiting for another."""

import asyncio
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from channels.backoff import backoff
from channels.content import Card
from channels.contract import Adapter
from channels.events import Place
from channels.failures import DraftSkipped, Moved, Refused, Unauthorized, Unavailable
from gateway.core.clock import utc
from gateway.runtime import link_addresses
from gateway.runtime.outbox import delivery_state
from gateway.runtime.outbox.moved_rooms import MovedRooms
from gateway.runtime.outbox.rate_limit import RateLimiter
from gateway.runtime.outbox.rendering import Rendered, rendered
from gateway.runtime.runtime import Runtime
from gateway.storage.db.database import StoreDown
from gateway.storage.db.documents import Receipt
from gateway.storage.db.tables import OutboundMessage
from gateway.storage.db.transaction import Tx
from gateway.storage.queue.leases import LostClaim

log = logging.getLogger(__name__)

GIVE_UP_AFTER = 24 * 3600
LEAST_TRYING = 600  # the day may have passed with the gateway down, or in a jump of the clock
MOST_CHATS = 1000


@dataclass
class _Chat:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    rendered: tuple[tuple[int, int], Sequence[Rendered]] = ((0, 0), ())
    served: dict[str | None, int] = field(default_factory=dict)  # each person's latest attempt, by its number
    attempts: int = 0
    failing_since: float = math.inf


class DeliveryWorker:
    """The sender of one account's outbox. `on_lost` runs in the transaction that gives up on a post."""

    def __init__(
        self, runtime: Runtime, account: str, moves: MovedRooms, on_lost: Callable[[Tx, OutboundMessage, str], None]
    ) -> None:
        self._runtime, self._account, self._moves, self._on_lost = runtime, account, moves, on_lost
        self._store, self._clock, self._process = runtime.store, runtime.clock, runtime.lease.process
        self._adapter: Adapter[Any] = runtime.adapters[account]
        self._started_at = self._clock.now()
        self._account_pacer = RateLimiter(self._adapter.account_rate)
        self._pacers: dict[str, RateLimiter] = {}
        self._chats: dict[str, _Chat] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._closing = False

    def wake(self, chat: str) -> None:
        if chat in self._chats:
            self._chats[chat].woken.set()
        elif len(self._chats) < MOST_CHATS and not self._closing:
            self._chats[chat] = _Chat()
            self._tasks.add(task := asyncio.create_task(self._serve(chat)))
            task.add_done_callback(self._tasks.discard)

    async def poll(self) -> None:
        """Find what other processes have posted."""
        for chat in await self._store.read(delivery_state.chats_due, self._account):
            self.wake(chat)
        now = self._clock.monotonic()
        self._pacers = {chat: p for chat, p in self._pacers.items() if chat in self._chats or p.forgettable_at() > now}

    async def close(self, grace: float) -> None:
        """A send that is cut off may be doubled later, so those under way get a moment."""
        self._closing = True
        if self._tasks and grace:
            await asyncio.wait(self._tasks, timeout=grace)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, name: str) -> None:
        chat = self._chats[name]
        try:
            while True:
                chat.woken.clear()
                post = await self._store.look_up(delivery_state.next_in_turn, self._account, name, chat.served)
                if not self._runtime.lease.held or not (post or chat.woken.is_set()):
                    return
                if post and (wait := self._claim_slot(post)) > 0:
                    await self._clock.wait(chat.woken, wait)
                elif post and not await self._attempt(chat, post) and not chat.woken.is_set():
                    return
        except (StoreDown, LostClaim):
            return  # the next poll, here or elsewhere, finds the chat again
        finally:
            del self._chats[name]

    def _claim_slot(self, post: OutboundMessage) -> float:
        """How long the post's next call has to wait. If not at all, the call is counted."""
        if post.chat not in self._pacers:
            self._pacers[post.chat] = RateLimiter(self._adapter.chat_rate(post.place))
        pacer, now = self._pacers[post.chat], self._clock.monotonic()
        if not post.receipts and post.asked_at is not None and post.asked_at >= pacer.last_by_wall_clock:
            free_at = now  # one answer to each message goes at the speed of whoever types
        elif post.draft:
            free_at = max(pacer.free_for_draft_at(), self._account_pacer.free_at())
        elif post.receipts and post.revision > 1 and not pacer.counts_edits:
            return 0
        else:
            free_at = max(pacer.free_at(), self._account_pacer.free_at())
        if free_at <= now:
            pacer.note(now, edits_draft=post.draft and bool(post.receipts))
            pacer.last_by_wall_clock = self._clock.now()
            self._account_pacer.note(now)
        return free_at - now

    async def _attempt(self, chat: _Chat, post: OutboundMessage) -> bool:
        """Returns whether more may be due in the chat."""
        chat.served[post.person] = chat.attempts = chat.attempts + 1
        place = post.place if post.receipts else self._moves.outward(post.place)
        try:
            if not post.receipts and delivery_state.is_under_card(post):
                place = await self._thread_of_card(post) or place
            parts = await self._parts(chat, post)
            receipts = await self._step(post, place, parts)
        except DraftSkipped as skipped:
            self._pacers[post.chat].take_back()
            await self._clock.wait(chat.woken, skipped.retry_after or backoff(1))
            return True
        except Moved as moved:
            await self._moves.add(place.channel, moved.channel)
            return await self._advance(post, replace(place, channel=moved.channel), (), complete=False)
        except Exception as error:
            await self._failed(chat, post, error)
            return True
        chat.failing_since = math.inf
        return await self._advance(post, place, receipts, [r.digest for r in receipts] == [p.digest for p in parts])

    async def _thread_of_card(self, post: OutboundMessage) -> Place | None:
        """None if there can be none. The post then goes beside the card, and is not lost."""
        card = await self._store.read(delivery_state.card_above, post)
        if not (card and card.receipts and isinstance(card.content, Card)):
            return None
        try:
            return await self._adapter.open_thread(card.place, card.receipts[-1].message, card.content.title)
        except Refused as refusal:
            log.warning("No thread could be started in %s:%s: %s", post.account, post.chat, refusal)
            return None

    async def _parts(self, chat: _Chat, post: OutboundMessage) -> Sequence[Rendered]:
        if chat.rendered[0] != (post.id, post.revision):
            content = link_addresses.filled_in(self._runtime, post)
            chat.rendered = (post.id, post.revision), await rendered(self._adapter.render, content)
        return chat.rendered[1]

    async def _step(self, post: OutboundMessage, place: Place, parts: Sequence[Rendered]) -> tuple[Receipt, ...]:
        """Make one call towards the chat showing `parts`, and return what it shows then."""
        shown = post.receipts
        for index, (receipt, (part, digest)) in enumerate(zip(shown, parts, strict=False)):
            if receipt.digest != digest:
                try:
                    await self._adapter.edit(place, receipt.message, part)
                except Refused:
                    return shown[:index]  # it was deleted, or is too old to edit: post it anew
                return (*shown[:index], Receipt(message=receipt.message, digest=digest), *shown[index + 1 :])
        if len(shown) > len(parts):
            await self._adapter.delete(place, shown[-1].message)
            return shown[:-1]
        if len(shown) == len(parts):
            return shown
        (part, digest), tried = parts[len(shown)], post.failures or post.created_at < self._started_at
        since = utc(post.created_at) if tried else None
        message = await self._adapter.send(place, part, f"{post.key}{len(shown)}", since)
        # If an earlier attempt got through, it may show an earlier revision.
        return (*shown, Receipt(message=message, digest="" if tried and post.revision > 1 else digest))

    async def _advance(
        self, post: OutboundMessage, place: Place, receipts: tuple[Receipt, ...], complete: bool
    ) -> bool:
        return await self._store.write_until_stored(
            delivery_state.advance, self._process, post, place, receipts, complete
        )

    def _has_time_left(self, chat: _Chat, post: OutboundMessage) -> bool:
        now = self._clock.monotonic()
        chat.failing_since = min(chat.failing_since, now)
        return self._clock.now() < post.due_since + GIVE_UP_AFTER or now < chat.failing_since + LEAST_TRYING

    async def _failed(self, chat: _Chat, post: OutboundMessage, error: Exception) -> None:
        cause = self._runtime.secrets.mask(str(error) or type(error).__name__)
        passing = isinstance(error, Unavailable | Unauthorized)  # a token can be mended
        if passing and self._has_time_left(chat, post):
            wait = getattr(error, "retry_after", None) or backoff(post.failures + 1)
            log.warning("Post %d to %s:%s waits %.0f s: %s", post.id, post.account, post.chat, wait, cause)
            await self._store.write_until_stored(delivery_state.note_failure, self._process, post, cause)
            await self._clock.sleep(wait)
            return
        if not passing and not isinstance(error, Refused):
            log.error("Post %d to %s:%s failed", post.id, post.account, post.chat, exc_info=error)

        def give_up(tx: Tx) -> None:
            if delivery_state.give_up(tx, self._process, post, cause):
                self._on_lost(tx, post, cause)

        await self._store.write_until_stored(give_up)
