"""What people see while a turn runs: a typing sign, the text so far, and its live message."""

import asyncio
import contextlib
import string
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable

from channels.content import Reply
from channels.contract import Rate
from channels.failures import ChannelError
from gateway.agent.loop.events import Calling, Text
from gateway.agent.loop.turn import Turn
from gateway.pipeline.turns import endings, live_message
from gateway.runtime.outbox.rate_limit import RateLimiter
from gateway.runtime.runtime import Runtime, Services
from gateway.storage.db.database import StoreDown
from gateway.storage.queue.leases import LostClaim
from gateway.storage.queue.turns import Claim

BEFORE_DRAFT = 0.1  # an answer that comes within this needs no draft
BEFORE_SIGN = 0.5  # nor, within this, a typing sign: it would only flicker, and it costs a request
SIGNS = Rate(10, 1)  # for each account: in a crowd they would use up the requests that answers need
NO_ROOM_FOR_SIGN = 5
LIVE_EVERY = 2.5  # and this long after the first call, so that a quick turn has no live message
BETWEEN_DRAFTS = 0.25
_WORD = string.ascii_letters + string.digits + string.punctuation


class LiveStatus:
    """What people see of a running turn.

    Drafts go through the outbox like the answer that replaces them, so a crash cannot leave one standing.
    """

    def __init__(self, runtime: Runtime, claim: Claim, stream: bool, watch: Callable[[str], Awaitable[None]]) -> None:
        """`watch` sees the text of each draft."""
        self._runtime, self._claim, self._stream, self._watch = runtime, claim, stream, watch
        self._text: Text | None = None
        self._changed, self._called = asyncio.Event(), asyncio.Event()

    def note(self, event: Text | Calling) -> None:
        self._text = event if isinstance(event, Text) else None
        (self._changed if self._text else self._called).set()

    @property
    def unfinished(self) -> tuple[Turn, str] | None:
        """While the model writes: the turn before that step, and as much of the text as people may see."""
        if not (self._stream and self._text) or self._claim.row.origin.run:
            return None
        # The last word is held back: half a secret cannot be masked, and half an address misleads.
        text = self._runtime.secrets.mask(self._text.text).rstrip(_WORD).rstrip()
        return (self._text.turn, text) if text else None

    @contextlib.asynccontextmanager
    async def shown(self) -> AsyncIterator[None]:
        jobs = () if self._claim.row.origin.run else (self._signal, self._live, *[self._draft] * self._stream)
        tasks = [asyncio.create_task(job()) for job in jobs]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()

    async def _signal(self) -> None:
        clock, talk, wait = self._runtime.clock, self._claim.conversation, BEFORE_SIGN
        adapter = self._runtime.adapters.get(talk.account)
        with contextlib.suppress(ChannelError):
            while adapter and wait:
                await clock.sleep(wait)
                pacer = (await self._runtime.resource(_sign_pacers))[talk.account]
                if pacer.free_at() > clock.monotonic():
                    wait = NO_ROOM_FOR_SIGN
                    continue
                pacer.note(clock.monotonic())
                wait = await adapter.show_working(talk.place, self._claim.row.origin.asked.message) or 0

    async def _draft(self) -> None:
        await self._changed.wait()
        await self._runtime.clock.sleep(BEFORE_DRAFT)
        with contextlib.suppress(LostClaim, StoreDown):
            while await self._changed.wait():
                self._changed.clear()
                if unfinished := self.unfinished:
                    await self._show(self._reply(*unfinished))

    async def _live(self) -> None:
        """It does not come between an answer and its reader: while text streams, it stays as it is."""
        runtime, shown = self._runtime, None
        await self._called.wait()
        with contextlib.suppress(LostClaim, StoreDown):
            while True:
                await runtime.clock.sleep(LIVE_EVERY)
                card = await runtime.store.read(live_message.card, runtime.project, self._claim.row.id)
                if card != shown and not self._text:
                    await runtime.store.write(endings.progress, runtime.project, self._claim)
                    shown = card

    async def _show(self, draft: Reply) -> None:
        """Then pause: for as long as the chat could not show another anyway, and longer when the store is busy."""
        clock, talk = self._runtime.clock, self._claim.conversation
        began = clock.monotonic()
        await self._runtime.store.write(endings.draft, self._claim, draft)
        busy = 10 * (clock.monotonic() - began)
        await self._watch(draft.markdown)
        adapter = self._runtime.adapters.get(talk.account)
        rate = adapter.chat_rate(talk.place) if adapter else None
        await clock.sleep(max(BETWEEN_DRAFTS, busy, rate.seconds / rate.count if rate else 0))

    def _reply(self, turn: Turn, text: str) -> Reply:
        untrusted = turn.untrusted or any(item.untrusted for items in self._claim.history for item in items)
        return Reply(markdown=text, links=frozenset() if untrusted else None, unfinished=True)


@contextlib.asynccontextmanager
async def _sign_pacers(services: Services) -> AsyncIterator[defaultdict[str, RateLimiter]]:
    yield defaultdict(lambda: RateLimiter(SIGNS))
