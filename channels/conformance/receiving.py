"""Cases about what comes in."""

import logging
import re
import traceback
from datetime import UTC, datetime, timedelta

import pytest

from channels.conformance.account import Account, RecordingHost
from channels.conformance.driver import Driver
from channels.content import Reply
from channels.events import Message
from channels.failures import Unauthorized


class Receiving:
    async def test_a_direct_message_names_its_author_and_place(self, driver: Driver, host: RecordingHost) -> None:
        sent = await driver.say(driver.direct, "hello")
        message = await host.next(Message)
        assert (message.id, message.text, message.place) == (sent, "hello", driver.direct)
        assert (message.author.id, message.author.bot) == (driver.user, False)
        assert abs(datetime.now(UTC) - message.sent_at) < timedelta(hours=1)

    async def test_ids_have_the_declared_shape(self, driver: Driver) -> None:
        assert re.fullmatch(driver.platform.id_pattern, driver.user)
        assert re.fullmatch(driver.platform.id_pattern, driver.room.channel)

    async def test_a_mention_is_noted_and_taken_out(self, driver: Driver, host: RecordingHost) -> None:
        await driver.say(driver.room, "hello", mention=True)
        message = await host.next(Message)
        assert (message.text, message.mentions_me, message.mentions_others) == ("hello", True, False)
        assert (message.place.channel, message.place.peer) == (driver.room.channel, None)

    async def test_chatter_arrives_in_order_and_as_typed(self, driver: Driver, host: RecordingHost) -> None:
        texts = ["1 < 2 && 3 > 2", "see https://example.com/?a=1&b=2", "grüße 🌱\nsecond line", "&amp;"]
        for text in texts:
            await driver.say(driver.room, text)
        messages = [await host.next(Message) for _ in texts]
        assert [message.text for message in messages] == texts
        assert not any(message.mentions_me for message in messages)

    async def test_every_delivery_of_a_message_is_the_same_event(self, driver: Driver, host: RecordingHost) -> None:
        sent = await driver.say(driver.room, "once", mention=True)
        assert (await host.next(Message)).id == sent
        await driver.redeliver(sent)
        following = await driver.say(driver.room, "next")
        assert (await host.next(Message)).id == following != sent

    async def test_the_bots_own_messages_are_not_events(
        self, driver: Driver, account: Account, host: RecordingHost
    ) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="mine"))
        await account.revise(driver.room, sent, Reply(markdown="still mine"))
        await account.adapter.delete(driver.room, sent)
        await driver.say(driver.room, "theirs")
        assert (await host.next(Message)).text == "theirs"

    async def test_an_unparsable_event_is_skipped(self, driver: Driver, host: RecordingHost) -> None:
        await driver.send_unparsable()
        await driver.say(driver.direct, "still there?")
        assert (await host.next(Message)).text == "still there?"

    async def test_a_wrong_token_is_unauthorized_and_never_shown(
        self, driver: Driver, caplog: pytest.LogCaptureFixture
    ) -> None:
        caplog.set_level(logging.INFO)
        secret = "Wr0ngT0k"
        account = Account(driver.platform, {**driver.settings, "token": driver.settings["token"][:-8] + secret})
        try:
            with pytest.raises(Unauthorized, match="token") as listening:
                await account.listen()
            with pytest.raises(Unauthorized, match="token") as sending:
                await account.post(driver.room, Reply(markdown="hello"))
        finally:
            await account.close()
        for failure in (listening, sending):
            assert secret not in "".join(traceback.format_exception(failure.value))
        assert secret not in caplog.text
