"""The delivery worker's rules, over a platform that is only a list of messages."""

import asyncio
import contextlib
from types import SimpleNamespace

import pytest

from channels.content import Reply
from channels.events import Place
from channels.failures import Refused, Unauthorized, Unavailable
from gateway.core.secrets import Secrets
from gateway.runtime.outbox import messages
from gateway.runtime.outbox.delivery import GIVE_UP_AFTER, DeliveryWorker
from gateway.runtime.outbox.moved_rooms import MovedRooms
from gateway.storage.audit.keys import VARIABLE, Keys
from gateway.storage.db import schema
from gateway.storage.db.database import Database
from gateway.storage.db.store import Store
from gateway.storage.db.tables import AccountState, Delivery, OutboundMessage
from gateway.storage.queue.leases import LEASE, Lease, claim_account
from tests.fakes.waiting import PATIENCE
from tests.harness import ManualClock


class Chat:
    """Asked to look for an earlier attempt, it answers a repeated key with the message that had it.

    Each of `mishaps` is awaited or raised after a send has gone through.
    """

    account_rate = None

    def __init__(self, store, clock):
        self.store, self.clock, self.lease = store, clock, Lease(store, clock, serves=True)
        self.shown, self.keys, self.mishaps, self.lost = {}, {}, [], []

    def chat_rate(self, place):
        return None

    def render(self, content):
        return [content]

    async def send(self, place, part, key, since):
        if not (since and key in self.keys):
            self.keys[key] = id = f"{key}-{len(self.shown)}"
            self.shown[id] = part.markdown
        if self.mishaps:
            if isinstance(mishap := self.mishaps.pop(0), Exception):
                raise mishap
            await mishap()
        return self.keys[key]

    async def edit(self, place, message, part):
        if message not in self.shown:
            raise Refused("it is gone")
        self.shown[message] = part.markdown

    def start(self):
        parts = {"store": self.store, "clock": self.clock, "lease": self.lease, "secrets": Secrets()}
        runtime = SimpleNamespace(**parts, adapters={"chat": self})
        self.delivery = DeliveryWorker(
            runtime, "chat", MovedRooms(runtime, "chat"), lambda tx, post, cause: self.lost.append(cause)
        )

    async def post(self, text):
        await self.store.write(messages.post, "chat", Place("room"), Reply(markdown=text), topic=text)

    async def revise(self, topic, text):
        await self.store.write(messages.revise, topic, Reply(markdown=text))

    async def deliver(self):
        await self.delivery.poll()
        await asyncio.wait_for(asyncio.gather(*self.delivery._tasks), PATIENCE)
        return list(self.shown.values())

    async def fail_once(self, error):
        """Returns while the delivery worker waits to try again."""
        self.mishaps.append(error)
        await self.delivery.poll()
        await self.clock.sleeping(1)

    async def wait(self, seconds):
        self.clock.advance(seconds - 1)
        await self.lease.renew()
        self.clock.advance(1)


@pytest.fixture
async def chat(tmp_path):
    clock, keys = ManualClock(), Keys({VARIABLE: "the key of this test"}, None)
    with contextlib.closing(Store(Database.sqlite(tmp_path / "store.db"), clock, keys.sign)) as store:
        schema.prepare(store.database)
        chat = Chat(store, clock)
        await chat.lease.renew()
        await store.write(claim_account, "chat", chat.lease.process)
        chat.start()
        yield chat
        await chat.delivery.close(0)


async def test_a_backlog_goes_out_in_order(chat):
    for text in "abc":
        await chat.post(text)
    assert await chat.deliver() == ["a", "b", "c"]


async def test_cards_take_turns_by_requester_and_other_posts_keep_their_order(chat):
    async def post(text, card=True):
        topic = f"{messages.CARD_TOPIC}{text}" if card else None
        await chat.store.write(messages.post, "chat", Place("room"), Reply(markdown=text), topic=topic, person=text[0])

    for text in ("e1", "e2", "e3", "a1", "a2"):
        await post(text)
    await post("a-reply", card=False)
    await post("z-reply", card=False)
    chat.mishaps.append(lambda: post("m1"))
    assert await chat.deliver() == ["e1", "a1", "m1", "e2", "a2", "e3", "a-reply", "z-reply"]


async def test_a_post_that_changes_while_it_is_being_sent_is_edited(chat):
    await chat.post("old")
    chat.mishaps.append(lambda: chat.revise("old", "new"))
    assert await chat.deliver() == ["new"]


@pytest.mark.parametrize("error", [Unavailable("no answer"), Unauthorized("the token was being replaced")])
async def test_a_send_that_went_through_unconfirmed_is_not_doubled_and_shows_the_last_revision(chat, error):
    await chat.post("old")
    await chat.fail_once(error)
    await chat.revise("old", "new")
    await chat.wait(1)
    assert await chat.deliver() == ["new"] and not chat.lost


async def test_a_send_that_a_crash_cut_off_is_not_doubled(chat):
    await chat.post("once")
    chat.mishaps.append(lambda: chat.clock.sleep(5))
    await chat.delivery.poll()
    await chat.clock.sleeping(5)
    await chat.delivery.close(0)
    await chat.wait(1)
    chat.start()
    assert await chat.deliver() == ["once"]


async def test_a_message_that_was_deleted_is_sent_again_under_a_new_key(chat):
    await chat.post("old")
    await chat.deliver()
    chat.shown.clear()
    await chat.revise("old", "new")
    assert await chat.deliver() == ["new"] and len(chat.keys) == 2


async def test_it_gives_up_after_a_day_and_says_so(chat, monkeypatch):
    monkeypatch.setattr(Lease, "held", True)  # as it would be, had the day not passed at once
    await chat.post("late")
    await chat.fail_once(Unavailable("down"))
    chat.mishaps.append(Unavailable("still down"))
    await chat.wait(GIVE_UP_AFTER + 1)
    await chat.deliver()
    assert chat.lost == ["still down"]


async def test_a_process_whose_lease_has_lapsed_sends_nothing(chat):
    await chat.post("stale")
    chat.clock.advance(LEASE)
    assert await chat.deliver() == []


async def test_a_process_that_lost_the_account_during_a_send_records_nothing(chat):
    await chat.post("contested")
    chat.mishaps.append(lambda: chat.store.write(lambda tx: tx.update(AccountState, {"name": "chat"}, owner="other")))
    await chat.deliver()
    assert (await chat.store.read(lambda tx: tx.one(OutboundMessage, topic="contested"))).status == Delivery.DUE
