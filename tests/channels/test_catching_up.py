"""What the adapters do so that history brings what was missed, and at little cost."""

import asyncio

from channels.conformance.account import RecordingHost
from channels.discord.adapter import DiscordAdapter
from channels.discord.dispatch import Dispatcher
from channels.failures import Unavailable
from gateway.accounts import catch_up
from tests.channels.test_discord_inbound import raw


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
    await site.until(lambda: site.service.keeper.connections["slack"]._catch_up.complete)
    read = {call.params["ts"] for call in desk.platform.calls if call.method == "conversations.replies"}
    assert read == {oldest.message.id}


async def test_a_fault_in_one_rooms_history_is_logged_and_the_next_room_is_read(site, monkeypatch, caplog):
    broken, sound = await site.desk("discord", "first"), await site.desk("discord", "second")
    await site.start()
    await site.until(lambda: site.service.keeper.connections["discord"]._catch_up.complete)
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

        add_channel = add_guild = None

    host = RecordingHost()
    dispatcher = Dispatcher(host, None, Down(), Down())
    dispatcher.handlers["RESUMED"]({})
    dispatcher.handlers["MESSAGE_CREATE"](raw())
    await asyncio.wait_for(dispatcher.finish(), 10)
    assert host.connections.qsize() == 2
