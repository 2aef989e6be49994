"""One contract for all three adapters, through the real SDKs: the conformance cases, and those that need more."""

import asyncio
import json
import traceback
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from channels.conformance.suite import CARD, Conformance, Fixtures
from channels.content import Asked, Card, Fact, File, Reply
from channels.events import Click, Message, Place
from channels.failures import Refused, Unavailable
from tests import fakes
from tests.fakes import Discord, Slack, Telegram


def only_on(*platforms):
    return pytest.mark.parametrize("fake", platforms, ids=[platform.name for platform in platforms], indirect=True)


SUPPRESS_EMBEDS = 1 << 2
HELLO = Reply(markdown="hello")
LONG = Reply(markdown="A paragraph that fills the page.\n\n" * 500)
MEANT_TO_BE_REFUSED = {
    "test_a_wrong_token_is_unauthorized_and_never_shown",
    "test_an_unknown_room_is_refused",
    "test_repeating_an_edit_or_a_deletion_is_no_error",
}


def a_minute_ago():
    return datetime.now(UTC) - timedelta(minutes=1)


@pytest.fixture(autouse=True)
def no_violations(fake, request):
    yield
    if request.function.__name__ not in MEANT_TO_BE_REFUSED:
        assert not fake.violations


@pytest.fixture
def impatient(account):
    """Makes the adapter give up on a silent connection in a fraction of a second."""
    timeouts = account.adapter.timeouts
    timeouts.telegram_stall, timeouts.slack_ping, timeouts.discord_silence = 0.5, 0.4, 0.4
    timeouts.socket_close = 0.1


class TestConformance(Conformance):
    pass


class TestAddressing(Fixtures):
    async def test_lookalikes_are_not_mentions(self, fake, driver, host):
        lookalikes = ["mail ops@desk_bot.example", "@desk_bot2 hi", "desk_bot hi", "@everyone hi"]
        for text in lookalikes:
            await driver.say(driver.room, text)
        messages = [await host.next(Message) for _ in lookalikes]
        assert [(message.text, message.mentions_me) for message in messages] == [(text, False) for text in lookalikes]

    async def test_a_mention_counts_before_a_comma_and_in_any_case(self, fake, driver, host):
        await driver.say(driver.room, f"{fake.mention(fake.bot).replace('desk_bot', 'Desk_Bot')}, hi")
        assert (await host.next(Message)).mentions_me

    async def test_other_people_are_mentioned_by_name(self, fake, driver, host):
        await driver.say(driver.room, f"ask {fake.mention(fake.user('bob'))} first")
        message = await host.next(Message)
        assert (message.text, message.mentions_me, message.mentions_others) == ("ask @bob first", False, True)

    @only_on(Telegram, Discord)
    async def test_a_reply_to_the_bot_is_a_mention_that_quotes_it(self, driver, account, host):
        (sent,) = await account.post(driver.room, HELLO)
        await driver.support.say(driver.ann, "why?", reply_to=driver.message(sent))
        message = await host.next(Message)
        assert (message.place, message.mentions_me, message.mentions_others) == (driver.room, True, False)
        assert (message.quoted.text, message.quoted.mine) == ("hello", True)

    async def test_an_answer_is_tied_to_its_question(self, fake, driver, account, host):
        question = await driver.support.say(driver.ann, "why?", mention=True)
        message = await host.next(Message)
        await account.adapter.show_working(message.place, message.id)
        await account.post(message.place, Reply(markdown="because", asked=Asked(message=message.id, user=driver.user)))
        (answer,) = driver.support.replies
        assert answer.reply_to is question or answer.thread == question.id
        assert not answer.pinged

    async def test_every_part_of_an_answer_stays_in_the_thread(self, driver, account, host):
        thread = await driver.support.open_thread(driver.ann)
        await host.next(Message)
        await driver.support.say(driver.ann, "go on", thread=thread, mention=True)
        message = await host.next(Message)
        assert message.place == Place(driver.room.channel, thread)
        sent = await account.post(message.place, LONG)
        assert len(sent) > 1
        await account.revise(message.place, sent[0], HELLO)
        await account.adapter.delete(message.place, sent.pop())
        assert [(reply.id, reply.thread) for reply in driver.support.replies] == [(each, thread) for each in sent]

    @pytest.mark.parametrize("restart", [False, True], ids=["at once", "after a restart"])
    async def test_an_answer_is_streamed_in_its_thread(self, driver, account, restart):
        place = Place(driver.room.channel, await driver.support.open_thread(driver.ann))
        asked = Asked(message=await driver.say(place, "count"), user=driver.user)
        (sent,) = await account.post(place, Reply(markdown="One", unfinished=True, asked=asked))
        await account.revise(place, sent, Reply(markdown="One **two** @ann", unfinished=True, asked=asked))
        (reply,) = driver.support.replies
        assert reply.text.startswith("One two")
        if restart:
            await account.restart()
        await account.revise(place, sent, Reply(markdown="One **two** three", asked=asked))
        assert (reply.text, reply.thread, reply.streaming, reply.pinged) == (
            "One two three",
            place.thread,
            False,
            set(),
        )

    async def test_a_click_in_a_thread_names_the_thread(self, driver, account, host):
        place = Place(driver.room.channel, await driver.support.open_thread(driver.ann))
        await host.next(Message)
        (card,) = await account.post(place, CARD)
        await driver.click(card, "Approve")
        assert (await host.next(Click)).place == place

    async def test_an_edit_is_not_an_event(self, fake, driver, host):
        typo = await driver.support.say(driver.ann, "helo")
        await host.next(Message)
        await typo.edit(f"{fake.mention(fake.bot)} hello")
        await driver.say(driver.room, "next")
        assert (await host.next(Message)).text == "next"

    @only_on(Slack, Discord)
    async def test_another_bot_is_marked(self, fake, driver, host):
        await driver.support.say(fake.user("south", bot=True), "hello", mention=True)
        assert (await host.next(Message)).author.bot


class TestInertText(Fixtures):
    @pytest.fixture
    def pings(self, fake, driver):
        role, user = fake.role("ops"), driver.user
        return (
            f"@everyone @here @channel @ann <!channel> <!subteam^{role}> <@&{role}> <@{user}> [x](tg://user?id={user})"
        )

    @pytest.mark.parametrize("template", ["{}", "**{}**", "`{}`", "```\n{}\n```", "# {}", "| a |\n|---|\n| {} |"])
    async def test_a_reply_notifies_nobody(self, driver, account, pings, template):
        await account.post(driver.room, Reply(markdown=template.format(pings)))
        (reply,) = driver.support.replies
        assert "everyone" in reply.text
        assert not reply.pinged

    async def test_a_card_notifies_nobody(self, driver, account, pings):
        facts = (Fact(name=pings, value=pings), Fact(name="asked by", value=pings, quoted=False))
        await account.post(driver.room, Card(title=pings, tone="bad", summary=pings, arguments=facts, status=pings))
        assert [card.pinged for card in driver.support.replies] == [set()]

    async def test_no_link_is_previewed(self, fake, driver, account):
        (sent,) = await account.post(driver.room, Reply(markdown="https://example.com/a"))
        sending = fake.calls[-1].params
        await account.revise(driver.room, sent, Reply(markdown="https://example.com/b"))
        for params in (sending, fake.calls[-1].params):
            match fake.name:
                case "telegram":
                    assert json.loads(params["link_preview_options"])["is_disabled"]
                case "slack":
                    assert params["unfurl_links"] is params["unfurl_media"] is False
                case "discord":
                    assert params["flags"] & SUPPRESS_EMBEDS

    async def test_a_bold_link_leads_to_exactly_its_address(self, driver, account):
        await account.post(driver.room, Reply(markdown="See **https://example.com/a_b** now"))
        (reply,) = driver.support.replies
        assert reply.text.replace("<", "").replace(">", "") == "See https://example.com/a_b now"
        assert "a_b*" not in str(reply.raw)


@only_on(Telegram, Slack)
class TestAcknowledging(Fixtures):
    async def test_a_message_is_acknowledged_only_once_stored(self, driver, account, host):
        storing, stored = asyncio.Event(), asyncio.Event()

        async def store(event):
            storing.set()
            await stored.wait()

        host.store = store
        message = await driver.dm.say(driver.ann, "keep this")
        await storing.wait()
        await account.post(driver.room, HELLO)  # a round trip, in which an early acknowledgement would arrive
        assert message.acked_in is None
        stored.set()
        await message.until(lambda message: message.acked_in is not None)

    async def test_a_message_that_was_not_stored_comes_again(self, driver, account, host):
        failed = asyncio.Event()

        async def store(event):
            failed.set()
            raise OSError("the disk is full")

        host.store = store
        message = await driver.dm.say(driver.ann, "keep this")
        await failed.wait()
        await account.post(driver.room, HELLO)
        await account.close()
        assert message.acked_in is None
        host.store = None
        await account.restart()
        assert (await host.next(Message)).id == message.id


class TestFaults(Fixtures):
    async def test_a_rate_limit_says_how_long_to_wait(self, fake, driver, account):
        fake.rate_limit(retry_after=45)
        with pytest.raises(Unavailable) as failure:
            await account.post(driver.room, HELLO)
        assert failure.value.retry_after == pytest.approx(45, abs=1)

    async def test_a_server_error_is_unavailable(self, fake, driver, account):
        fake.fail(status=503)
        with pytest.raises(Unavailable):
            await account.post(driver.room, HELLO)
        assert not driver.support.replies

    async def test_a_lost_answer_is_unavailable_and_shows_no_token(self, fake, driver, account):
        fake.swallow_reply()
        with pytest.raises(Unavailable) as failure:
            await account.post(driver.room, HELLO)
        assert fake.token not in "".join(traceback.format_exception(failure.value))
        assert len(driver.support.replies) == 1

    @only_on(Slack, Discord)
    @pytest.mark.parametrize("threaded", [False, True], ids=["room", "thread"])
    @pytest.mark.parametrize("minutes", [0, 10], ids=["at once", "much later"])
    async def test_a_second_attempt_finds_the_first(self, fake, driver, account, threaded, minutes):
        tried_since = datetime.now(UTC) - timedelta(minutes=minutes)
        place = Place(driver.room.channel, await driver.support.open_thread(driver.ann) if threaded else None)
        (part,) = account.adapter.render(HELLO)
        fake.swallow_reply()
        with pytest.raises(Unavailable):
            await account.adapter.send(place, part, "key1")
        found = await account.adapter.send(place, part, "key1", tried_since)
        (other,) = account.adapter.render(Reply(markdown="never tried"))
        fresh = await account.adapter.send(place, other, "key2", tried_since)
        assert [reply.id for reply in driver.support.replies] == [found, fresh]

    async def test_a_dropped_connection_loses_nothing(self, fake, driver, host):
        await fake.connected()
        fake.drop_connection()
        await driver.say(driver.direct, "meanwhile")
        await host.next_connection()
        assert (await host.next(Message)).text == "meanwhile"
        assert host.outages

    @only_on(Slack, Discord)
    async def test_a_routine_request_to_reconnect_is_followed(self, fake, driver, host):
        fake.request_reconnect()
        if fake.name == "slack":  # the sockets overlap, so the host is told of no gap
            (old,) = fake.socket.links
            assert await fake.link_changed.until(lambda: fake.socket.links and old not in fake.socket.links)
            assert host.connections.empty()
        else:
            await host.next_connection()
        await driver.say(driver.direct, "afterwards")
        assert (await host.next(Message)).text == "afterwards"

    async def test_a_silent_stall_is_noticed(self, fake, driver, account, impatient):
        await account.listen()
        await fake.connected()
        fake.stall()
        await driver.say(driver.direct, "meanwhile")
        await account.host.next_connection()
        assert (await account.host.next(Message)).text == "meanwhile"
        assert account.host.outages


@only_on(Slack, Discord)
class TestLookingUp(Fixtures):
    async def test_history_is_what_others_wrote_in_exactly_this_place(self, driver, account):
        await driver.say(driver.room, "first")
        await account.post(driver.room, HELLO)
        thread = Place(driver.room.channel, await driver.support.open_thread(driver.ann, "second"))
        await driver.say(thread, "inside", mention=True)
        assert [m.text async for m in account.adapter.history(driver.room, a_minute_ago())] == ["first", "second"]
        inside = [m async for m in account.adapter.history(thread, a_minute_ago()) if m.id != thread.thread]
        assert [(m.text, m.place, m.mentions_me) for m in inside] == [("inside", thread, True)]
        assert not [m async for m in account.adapter.history(driver.room, datetime.now(UTC) + timedelta(minutes=1))]

    async def test_history_spans_pages(self, driver, account):
        sent = [await driver.say(driver.direct, f"number {number}") for number in range(250)]
        found = [message async for message in account.adapter.history(driver.direct, a_minute_ago())]
        assert [(message.id, message.place) for message in found] == [(each, driver.direct) for each in sent]

    async def test_the_thread_above_is_the_last_that_others_wrote(self, driver, account):
        thread = Place(driver.room.channel, await driver.support.open_thread(driver.ann, "starter"))
        await driver.say(thread, "one")
        await account.post(thread, HELLO)
        await driver.say(thread, "two")
        asking = await driver.say(thread, "sum up", mention=True)
        await driver.say(thread, "later")
        assert [m.text for m in await account.adapter.thread_above(thread, asking, 10)] == ["starter", "one", "two"]
        assert [m.text for m in await account.adapter.thread_above(thread, asking, 2)] == ["one", "two"]

    async def test_roles_are_those_that_the_user_has(self, fake, driver, account):
        bob, ops, legal = fake.user("bob", roles=["ops", "sales"]), fake.role("ops"), fake.role("legal")
        assert await account.adapter.roles(bob.id, [ops, legal]) == {ops}
        assert await account.adapter.roles(driver.user, [ops, legal]) == set()


class TestFiles(Fixtures):
    async def test_a_file_is_downloaded_after_a_restart_and_within_a_limit(self, fake, driver, account, host):
        await driver.dm.say(driver.ann, "read this", attachment=fakes.File("notes.txt", b"0123456789"))
        message = await host.next(Message)
        (attachment,) = message.attachments
        assert (message.text, attachment.name, attachment.mime) == ("read this", "notes.txt", "text/plain")
        assert fake.token not in attachment.handle
        await account.restart()
        assert await account.adapter.download(attachment, 10) == b"0123456789"
        with pytest.raises(Refused):
            await account.adapter.download(replace(attachment, size=None), 9)

    async def test_a_voice_note_is_marked(self, driver, host):
        await driver.dm.say(driver.ann, "", attachment=fakes.File("note.ogg", b"OggS", "audio/ogg", voice=True))
        assert [attachment.voice for attachment in (await host.next(Message)).attachments] == [True]

    async def test_a_file_is_uploaded_to_its_thread(self, driver, account):
        thread = await driver.support.open_thread(driver.ann)
        place = Place(driver.room.channel, thread)
        (sent,) = await account.post(place, File(name="report.csv", data=b"a,b\n\xff"))
        (reply,) = driver.support.replies
        assert reply.thread == thread
        assert [(file.name, file.data) for file in reply.files] == [("report.csv", b"a,b\n\xff")]
        await account.adapter.delete(place, sent)
        assert reply.deleted
