"""All the cases, and their fixtures."""

import logging
import re
import traceback
from collections.abc import AsyncIterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import pytest_asyncio

from channels.conformance.account import Account, RecordingHost
from channels.conformance.driver import Driver, Shown
from channels.content import Asked, Button, Card, Fact, Reply
from channels.events import Click, Command, Message, Notice, Place, Prompt, Submission
from channels.failures import Refused, Unauthorized

LABELS = ("Approve", "Deny", "Send back", "Edit", "Allow for 1 hour", "Flag")
BUTTONS = tuple(Button(label=label, value=f"{label}:".ljust(64, "7")) for label in LABELS)
CARD = Card(title="Refund", tone="waiting", status="Waiting", buttons=BUTTONS)


@pytest.mark.asyncio
class Fixtures:
    """The fixtures of the cases.

    For a class of further cases. It needs a `driver` fixture, which gives a fresh `Driver`.
    """

    @pytest_asyncio.fixture
    async def account(self, driver: Driver) -> AsyncIterator[Account]:
        """An adapter that is not listening."""
        account = Account(driver.platform, driver.settings)
        yield account
        await account.close()

    @pytest_asyncio.fixture
    async def host(self, account: Account) -> RecordingHost:
        """Makes the adapter listen."""
        await account.listen()
        return account.host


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


class Sending:
    """Cases about what goes out. None of them listens, since another process may hold the connection."""

    async def test_a_message_is_sent_edited_and_deleted(self, driver: Driver, account: Account) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="**first**"))
        assert list(driver.shown(driver.room)) == [Shown(sent, "first")]
        await account.revise(driver.room, sent, Reply(markdown="second"))
        assert list(driver.shown(driver.room)) == [Shown(sent, "second")]
        await account.adapter.delete(driver.room, sent)
        assert not driver.shown(driver.room)

    async def test_repeating_an_edit_or_a_deletion_is_no_error(self, driver: Driver, account: Account) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="same"))
        await account.revise(driver.room, sent, Reply(markdown="same"))
        await account.adapter.delete(driver.room, sent)
        await account.adapter.delete(driver.room, sent)
        assert not driver.shown(driver.room)

    async def test_a_direct_chat_is_opened_from_its_peer(self, driver: Driver, account: Account) -> None:
        place = replace(driver.direct, channel="")
        (sent,) = await account.post(place, Reply(markdown="for you"))
        await account.revise(place, sent, Reply(markdown="only for you"))
        assert list(driver.shown(driver.direct)) == [Shown(sent, "only for you")]

    async def test_an_unknown_room_is_refused(self, driver: Driver, account: Account) -> None:
        with pytest.raises(Refused):
            await account.post(Place(driver.room.channel + "0"), Reply(markdown="anyone?"))

    async def test_an_answer_goes_out_though_its_question_is_gone(self, driver: Driver, account: Account) -> None:
        (gone,) = await account.post(driver.room, Reply(markdown="question"))
        await account.adapter.delete(driver.room, gone)
        await account.post(driver.room, Reply(markdown="answer", asked=Asked(message=gone, user=driver.user)))
        assert [message.text for message in driver.shown(driver.room)] == ["answer"]

    async def test_a_long_reply_arrives_whole_and_in_order(self, driver: Driver, account: Account) -> None:
        prose = " ".join(f"w{number}" for number in range(800))
        code = [f"if w{number} < 1 && ok: say('🌱')" for number in range(800, 980)]
        reply = Reply(markdown="\n".join([prose, "", "```python", *code, "```", "", "w980"]))
        assert account.adapter.render(reply) == account.adapter.render(reply)
        await account.post(driver.room, reply)
        text = "\n".join(message.text for message in driver.shown(driver.room))
        assert re.findall(r"\bw\d+", text) == [f"w{number}" for number in range(981)]
        assert all(line in text for line in code)

    @pytest.mark.parametrize("markdown", ["", " \n\n "])
    async def test_an_empty_reply_shows_no_empty_message(self, driver: Driver, account: Account, markdown: str) -> None:
        await account.post(driver.room, Reply(markdown=markdown))
        assert all(message.text.strip() for message in driver.shown(driver.room))

    async def test_an_unfinished_reply_grows_in_place(self, driver: Driver, account: Account) -> None:
        (sent,) = await account.post(driver.room, Reply(markdown="One **tw", unfinished=True))
        await account.revise(driver.room, sent, Reply(markdown="One **two**", unfinished=True, activity="counting"))
        (growing,) = driver.shown(driver.room)
        assert "One two" in growing.text
        assert "counting" in growing.text
        await account.revise(driver.room, sent, Reply(markdown="One **two** three"))
        assert list(driver.shown(driver.room)) == [Shown(sent, "One two three")]

    @pytest.mark.parametrize(
        "value",
        ["**b** _i_ ~s~ [a](https://example.com) <b>&amp;", "one\n# two\n> *three*\n<https://example.com|four>"],
        ids=["line", "block"],
    )
    async def test_a_card_shows_quoted_text_as_it_is(self, driver: Driver, account: Account, value: str) -> None:
        card = Card(title="Refund", tone="waiting", arguments=(Fact(name="note", value=value),), status="Waiting")
        await account.post(driver.room, card)
        (shown,) = driver.shown(driver.room)
        assert all(text in shown.text for text in ("Refund", "note", value, "Waiting"))


class Interacting:
    async def test_buttons_come_last_on_a_long_card(self, driver: Driver, account: Account) -> None:
        await account.post(driver.room, CARD.model_copy(update={"summary": "a long line\n" * 1500}))
        *first, last = driver.shown(driver.room)
        assert last.buttons == LABELS
        assert not any(message.buttons for message in first)

    async def test_an_edit_without_buttons_removes_them(self, driver: Driver, account: Account) -> None:
        (card,) = await account.post(driver.room, CARD)
        await account.revise(driver.room, card, Card(title="Refund", tone="good", status="Approved"))
        (shown,) = driver.shown(driver.room)
        assert "Approved" in shown.text
        assert not shown.buttons

    async def test_a_click_is_answered_with_a_notice(
        self, driver: Driver, account: Account, host: RecordingHost
    ) -> None:
        host.response = Notice("You are **not** an approver.")
        (card,) = await account.post(driver.room, CARD)
        before = driver.shown(driver.room)
        await driver.click(card, "Deny")
        click = await host.next(Click)
        assert (click.value, click.author.id) == (BUTTONS[1].value, driver.user)
        assert (click.place.channel, click.place.peer) == (driver.room.channel, None)
        assert await driver.notice() == "You are not an approver."
        assert driver.shown(driver.room) == before

    async def test_buttons_outlive_a_restart(self, driver: Driver, account: Account, host: RecordingHost) -> None:
        (card,) = await account.post(driver.direct, CARD)
        await account.restart()
        await driver.click(card, "Approve")
        await driver.click(card, "Approve")
        first, second = await host.next(Click), await host.next(Click)
        assert (first.value, first.place) == (second.value, second.place) == (BUTTONS[0].value, driver.direct)
        assert first.id != second.id

    @pytest.mark.parametrize("restart", [False, True], ids=["at once", "after a restart"])
    async def test_a_prompt_comes_back_as_a_submission(
        self, driver: Driver, account: Account, host: RecordingHost, restart: bool
    ) -> None:
        host.response = Prompt(title="Send back", label="What should change?", value="note:42", initial="Please")
        (card,) = await account.post(driver.room, CARD)
        await driver.click(card, "Send back")
        click = await host.next(Click)
        await driver.prompted()
        host.response = Notice("Sent back.")
        if restart:
            await account.restart()
        await driver.submit("Make it < 50 & say why")
        answer = await host.next(Submission)
        assert (answer.value, answer.text) == ("note:42", "Make it < 50 & say why")
        assert (answer.place, answer.author.id) == (click.place, driver.user)
        assert await driver.notice() == "Sent back."

    @pytest.mark.parametrize("where", ["room", "direct"])
    async def test_a_command_is_answered(self, driver: Driver, host: RecordingHost, where: str) -> None:
        host.response = Notice("Here is `help`.")
        place = getattr(driver, where)
        await driver.command(place, "help", "me please")
        command = await host.next(Command)
        assert (command.name, command.text) == ("help", "me please")
        assert (command.place, command.author.id) == (place, driver.user)
        assert await driver.notice() == "Here is help."


class Conformance(Fixtures, Receiving, Sending, Interacting):
    """The whole suite. Subclass this under a name that starts with `Test`."""
