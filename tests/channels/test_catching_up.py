"""What the adapters do so that history brings what was missed, and at little cost."""

import asyncio

import pytest

from channels.conformance.account import RecordingHost
from channels.discord import threads
from channels.discord.adapter import DiscordAdapter
from channels.discord.dispatch import Dispatcher
from channels.failures import Unavailable
from channels.slack import history as slack_history
from channels.timeouts import Timeouts
from gateway.pipeline.accounts import catch_up
from gateway.pipeline.inbound import dispatch
from tests.channels.discord.test_inbound import raw
from tests.harness.site import person


async def test_slack_reads_only_the_threads_that_have_a_new_reply(site, monkeypatch):
    desk = await site.desk("slack", stream=False)
    await site.start()
    oldest, *quiet = [await site.ask(desk.room, "ana") for _ in range(3)]
    for turn in (oldest, *quiet):
        await turn.answered()
    await site.settle()
    await site.crash()
    between = float(desk.platform.next_message_id(desk.room))
    monkeypatch.setattr(catch_up.CatchUp, "_start_of_gap", lambda *_: between)
    monkeypatch.setattr(desk.platform, "emit", lambda *_, **__: None)  # only history has it
    missed = await site.follow(oldest, "ana")
    desk.platform.calls.clear()

    await site.start()
    await missed.answered()
    await site.until(lambda: site.service.supervisor.connections["slack"]._catch_up.complete)
    read = {call.params["ts"] for call in desk.platform.calls if call.method == "conversations.replies"}
    assert read == {oldest.message.id}


async def test_a_fault_in_one_rooms_history_is_logged_and_the_next_room_is_read(site, monkeypatch, caplog):
    broken, sound = await site.desk("discord", "first"), await site.desk("discord", "second")
    await site.start()
    await site.until(lambda: site.service.supervisor.connections["discord"]._catch_up.complete)
    await site.crash()
    missed, history = await site.ask(sound.room, "ana"), DiscordAdapter.history

    def faulty(adapter, place, since):
        if place.channel == broken.room.id:
            raise KeyError("messages")
        return history(adapter, place, since)

    monkeypatch.setattr(DiscordAdapter, "history", faulty)
    await site.start()
    await missed.answered()
    assert "could not be taken in" in caplog.text


async def test_a_discord_message_whose_channel_cannot_be_looked_up_is_left_to_history():
    class Down:
        async def read(self, raw, direct):
            raise Unavailable("Discord answered 503")

        add_channel = guild_arrived = None

        def note_message(self, raw):
            pass

    host = RecordingHost()
    dispatcher = Dispatcher(host, None, Down(), Down(), Timeouts())
    dispatcher.handlers["RESUMED"]({})
    dispatcher.handlers["MESSAGE_CREATE"](raw())
    await asyncio.wait_for(dispatcher.finish(), 10)
    assert host.connections.qsize() == 2


both = pytest.mark.parametrize("platform", ["slack", "discord"])


def is_caught_up(site, account):
    return site.service.supervisor.connections[account]._catch_up.complete


async def outage(site, desk, monkeypatch):
    """From here until the next start, only history has what people write."""
    await site.start()
    await site.until(lambda: is_caught_up(site, desk.platform.name))
    await site.crash()
    monkeypatch.setattr(desk.platform, "emit", lambda *_, **__: None, raising=False)


async def ask_in_new_thread(site, room):
    return await site.ask(room, "ana", thread=await room.open_thread(room.platform.user("ana")))


@both
@pytest.mark.parametrize("wildcard", [False, True])
async def test_a_mention_in_a_thread_that_was_never_seen_is_answered(site, monkeypatch, platform, wildcard):
    desk = await site.desk(platform)
    if wildcard:
        desk.seed["channels"] = [{"address": f"{platform}:*", "allow": "everyone"}]
    await outage(site, desk, monkeypatch)
    missed = [await ask_in_new_thread(site, desk.room), await site.ask(desk.room, "ana")]
    await site.start()
    for turn in missed:
        await turn.answered()


@both
async def test_a_known_persons_first_direct_message_is_answered(site, monkeypatch, platform):
    desk = await site.desk(platform)
    desk.seed["channels"].append(f"{platform}:dm")
    site.config["people"] = {"dora": person(desk.platform, "dora")}
    await outage(site, desk, monkeypatch)
    missed = [await site.ask(desk.platform.dm(desk.platform.user(name)), name) for name in ("dora", "ravi")]
    await site.start()
    for turn in missed:
        await turn.answered()


async def test_slack_finds_a_reply_under_an_old_message_and_resumes_after_a_rate_limit(site, monkeypatch):
    monkeypatch.setattr(slack_history, "LARGEST_PAGE", 2)
    site.clock.timeouts.history_pause = 0
    desk = await site.desk("slack")
    oldest, *_ = [await desk.room.say(desk.platform.user("ben"), "chatter") for _ in range(5)]
    await outage(site, desk, monkeypatch)
    missed, listing, cursors = await site.ask(desk.room, "ana", thread=oldest), slack_history.History.active_threads, []

    async def limited(history, chat, since, cursor):
        cursors.append(cursor)
        if len(cursors) == 2:
            raise Unavailable("the rate limit was reached", retry_after=20)
        return await listing(history, chat, since, cursor)

    monkeypatch.setattr(slack_history.History, "active_threads", limited)
    began = site.clock.now()
    await site.start()
    await site.until(lambda: site.clock.advance(0.5) or len(cursors) > 2)
    assert site.clock.now() - began >= 20
    await site.until(lambda: site.clock.advance(0) or is_caught_up(site, "slack"))
    await missed.answered()
    assert cursors == [None, "2", "2", "4"]


@pytest.mark.parametrize("kind", ["public", "private", "forum"])
async def test_discord_finds_threads_that_were_archived_meanwhile(site, monkeypatch, kind):
    monkeypatch.setattr(threads, "PAGE", 2)
    desk = await site.desk("discord")
    if kind == "forum":
        desk.platform.forums.add(desk.room)
    await outage(site, desk, monkeypatch)
    missed = [await ask_in_new_thread(site, desk.room) for _ in range(3)]
    for turn in missed:
        desk.platform.threads[turn.message.thread]["type"] = 12 if kind == "private" else 11
        desk.platform.archive(turn.message.thread)
    await site.start()
    for turn in missed:
        await turn.answered()


async def test_a_room_that_stays_unavailable_holds_up_no_other_and_is_read_in_the_end(site, monkeypatch):
    broken, sound = await site.desk("discord", "first"), await site.desk("discord", "second")
    await outage(site, broken, monkeypatch)
    late, missed = await site.ask(broken.room, "ana"), await ask_in_new_thread(site, sound.room)
    history, down = DiscordAdapter.history, {broken.room.id}

    def faulty(adapter, place, since):
        if place.channel in down:
            raise Unavailable("Discord answered 503")
        return history(adapter, place, since)

    monkeypatch.setattr(DiscordAdapter, "history", faulty)
    await site.start()
    await missed.answered()
    assert not is_caught_up(site, "discord")
    down.clear()
    await site.until(lambda: site.clock.advance(0.1) or is_caught_up(site, "discord"))
    await late.answered()


async def test_a_message_that_cannot_be_taken_in_is_reported_and_the_next_is_answered(site, monkeypatch):
    desk = await site.desk("discord")
    await outage(site, desk, monkeypatch)
    bad, good = [await site.ask(desk.room, name) for name in ("ana", "ben")]
    receive = dispatch.receive

    async def faulty(runtime, account, event, *more):
        if event.id == bad.message.id:
            raise KeyError("text")
        return await receive(runtime, account, event, *more)

    monkeypatch.setattr(dispatch, "receive", faulty)
    await site.start()
    await good.answered()
    await desk.reviews.expect("failed with KeyError, and was skipped")


@both
async def test_half_a_character_in_history_loses_nothing(site, monkeypatch, platform):
    desk = await site.desk(platform)
    await outage(site, desk, monkeypatch)
    missed = await site.ask(desk.room, "ana", text="party \ud83c")
    await site.start()
    await missed.answered()
