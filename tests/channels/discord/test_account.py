"""What only Discord asks of an adapter, through the SDK and against the fake."""

import asyncio
import logging
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import discord
import pytest
from pydantic import ValidationError

from channels.content import Button, Card, Reply
from channels.discord import DiscordSettings, interactions, wire
from channels.discord.adapter import DiscordAdapter
from channels.discord.commands import slash_commands
from channels.discord.connection import identify_delay
from channels.discord.dispatch import invite_link
from channels.discord.errors import THREAD_ARCHIVED, RefusedWithCode, translated
from channels.discord.messages import Messages
from channels.discord.render import Part
from channels.events import Notice, Place, Prompt
from channels.failures import Refused, Unauthorized, Unavailable
from tests.fakes.discord import Discord
from tests.harness.timeouts import unhurried
from tests.manual import ROOT

DAY_MS = 86_400_000


class Host:
    def __init__(self):
        self.commands, self.overhears = {"new": "Start over"}, True
        self.events, self.up, self.response = asyncio.Queue(), asyncio.Event(), asyncio.Queue()

    async def receive(self, event):
        self.events.put_nowait(event)
        return None if hasattr(event, "sent_at") else await self.response.get()

    def connected(self):
        self.up.set()

    def disconnected(self, reason):
        self.up.clear()


@asynccontextmanager
async def listening(fake, overhears=True):
    adapter, host = unhurried(DiscordAdapter(DiscordSettings(**fake.settings))), Host()
    host.overhears = overhears
    task = asyncio.create_task(adapter.listen(host))
    try:
        await host.up.wait()
        yield SimpleNamespace(adapter=adapter, host=host, task=task)
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        await adapter.close()


@pytest.fixture
async def fake(untimed):
    async with Discord() as fake:
        yield fake
        assert not fake.violations


@pytest.fixture
async def account(fake):
    async with listening(fake) as account:
        yield account


async def test_two_accounts_keep_their_own_addresses_and_tokens(fake, account):
    async with Discord() as other:
        other.token = "another.token"
        async with listening(other) as second:
            await account.adapter.send(Place(fake.room("a").id), Part(text="one"), "k")
            await second.adapter.send(Place(other.room("a").id), Part(text="two"), "k")
        assert [[message.text for message in each.room("a").replies] for each in (fake, other)] == [["one"], ["two"]]
        assert not other.violations


async def test_messages_in_an_unknown_thread_stay_in_order(fake, account):
    room, ann = fake.room("a"), fake.user("ann")
    sessions, fake.gateway.sessions = fake.gateway.sessions, {}  # so that nobody hears of the thread
    thread = await room.open_thread(ann)
    fake.gateway.sessions = sessions
    for text in "abc":
        await room.say(ann, text, thread=thread)
    heard = [await account.host.events.get() for _ in "abc"]
    assert [(message.text, message.place) for message in heard] == [(text, Place(room.id, thread)) for text in "abc"]


@pytest.mark.parametrize(("code", "fix"), [(4004, "Reset Token"), (4014, "Message Content Intent")])
async def test_a_fatal_close_names_the_fix(fake, account, code, fix):
    fake.gateway.links[0].close(code)
    with pytest.raises(Unauthorized, match=fix):
        await account.task


async def test_without_the_intent_mentions_and_direct_messages_are_heard(fake):
    fake.application = {"flags": 0}
    ann, room = fake.user("ann"), fake.room("a")
    async with listening(fake, overhears=False) as account:
        await room.say(ann, "chatter")
        await room.say(ann, "for you", mention=True)
        assert (await account.host.events.get()).text == "for you"
        await fake.dm(ann).say(ann, "in private")
        assert (await account.host.events.get()).text == "in private"


async def test_a_seed_that_overhears_is_not_left_deaf_without_the_intent(fake):
    fake.application = {"flags": 0}
    adapter = DiscordAdapter(DiscordSettings(**fake.settings))
    with pytest.raises(Unauthorized, match="respond: mention"):
        await adapter.listen(Host())
    await adapter.close()
    fake.violations.clear()


async def test_a_bot_in_no_server_logs_its_invite_link_once(fake, account, caplog):
    ready = {"application": {"id": "7"}, "guilds": [], "session_id": "s", "resume_gateway_url": fake.gateway_url}
    for _ in range(2):
        fake.gateway.dispatch("READY", ready)
    await fake.room("a").say(fake.user("ann"), "hello")
    await account.host.events.get()
    assert caplog.text.count(invite_link("7")) == 1


def test_the_invite_link_asks_for_the_threads_of_hand_offs():
    create_public_threads = 1 << 35
    assert int(invite_link("7").partition("permissions=")[2].partition("&")[0]) & create_public_threads


def test_the_manual_has_the_same_invite_link():
    assert invite_link("APPLICATION_ID") in (ROOT / "docs/getting-started/discord.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("response", "shown"), [(Notice("Late."), "Late."), (Prompt("a", "b", "c"), "button again"), (None, "Got it.")]
)
@pytest.mark.parametrize("kind", ["command", "click"])
async def test_what_is_slow_to_be_stored_is_not_shown_as_accepted(fake, account, kind, response, shown):
    account.adapter.timeouts.discord_deferral = 0
    room, ann = fake.room("a"), fake.user("ann")
    (part,) = account.adapter.render(
        Card(title="Refund", tone="waiting", status="Open", buttons=(Button(label="Approve", value="yes"),))
    )
    card = room.by_id[await account.adapter.send(Place(room.id), part, "key")]
    action = await (card.click(ann, "Approve") if kind == "click" else room.command(ann, "new"))
    await action.expect_notice("not saved yet")
    assert len(action.notices) == 1
    account.host.response.put_nowait(response)
    await action.expect_notice(shown)


async def test_an_old_attempt_is_found_in_history(fake, account):
    room, (part,) = fake.room("a"), account.adapter.render(Reply(markdown="once"))
    await room.say(fake.user("ann"), "once")
    first = await account.adapter.send(Place(room.id), part, "key")
    del fake.nonces.pop("key").raw["nonce"]
    assert await account.adapter.send(Place(room.id), part, "key", datetime.now(UTC) - timedelta(hours=1)) == first
    assert len(room.replies) == 1


async def test_an_archived_thread_is_reopened_for_an_edit():
    calls = []

    async def call(route, json):
        calls.append(json.get("content", json))
        if len(calls) == 1:
            raise RefusedWithCode("archived", THREAD_ARCHIVED)

    await Messages(SimpleNamespace(call=call), "5").edit("6", Part(text="Approved"))
    assert calls == ["Approved", {"archived": False}, "Approved"]


def test_a_crash_loop_never_uses_up_the_identifies():
    delays, elapsed = [], 0
    while elapsed < DAY_MS:
        delays.append(identify_delay(wire.StartLimit(remaining=1000 - len(delays), reset_after=DAY_MS - elapsed)))
        elapsed += delays[-1] * 1000 + 1
    assert not any(delays[:100])
    assert len(delays) < 990


def test_a_name_that_discord_would_refuse_is_left_out():
    commands = slash_commands({"Not valid": "a", "skill": "long " * 50})
    assert [(each.name, each.options[0].required) for each in commands] == [("pair", True), ("skill", False)]
    assert len(commands[1].description) <= 100


def test_a_text_too_long_for_a_modal_is_not_cut_short():
    (label,) = interactions.modal(Prompt("Edit", "Arguments", "v", initial="x" * 4001))["components"]
    assert "value" not in label["component"]


@pytest.mark.parametrize(
    ("status", "code", "failure"),
    [(401, 0, Unauthorized), (403, 50013, Refused), (429, 0, Unavailable), (400, 30046, Unavailable)],
)
def test_a_refusal_is_sorted_by_what_to_do(status, code, failure):
    with pytest.raises(failure), translated():
        raise discord.HTTPException(SimpleNamespace(status=status, reason="", headers={}), {"code": code})


def test_the_sdk_logs_no_interaction_token(caplog):
    logging.getLogger("discord.http").warning("%s is limited", "/api/v10/webhooks/1/secret")
    assert caplog.messages == ["/api/v10/webhooks/1/… is limited"]


def test_an_address_of_the_wrong_kind_is_refused():
    with pytest.raises(ValidationError, match="wss://"):
        DiscordSettings(token="t", gateway_url="https://example.org")
